"""A workload that has been read once, and can be compiled with other settings of its device."""

from msgspec import Struct

from c7xsim.products.networks import NetworkCompiler, Requests, changed_requests, read_networks
from c7xsim.products.product import Product, compile_product
from c7xsim.products.workloads.workload import Workload
from c7xsim.results.studies import Settings
from c7xsim.studies.whatif import options_of
from c7xsim.targets.options import Options


class Variations(Struct, frozen=True):
    """A workload with all its models read from disk, so that it can be sent to another process or machine."""

    workload: Workload
    options: Options
    requests: Requests

    @staticmethod
    def read(workload: Workload, given: Options) -> "Variations":
        """Read the workload's networks. The `given` options override the workload's own."""
        options = given.over(workload.options)
        return Variations(workload, options, read_networks(workload, options))

    def options_at(self, settings: Settings) -> Options:
        return options_of(settings).over(self.options)

    def product_at(self, settings: Settings) -> Product:
        """Compile the product with these settings. Where they change the number of cores, it is placed afresh."""
        has_other_cores = "device" in settings or "core.count" in settings
        workload = self.workload.freely_placed() if has_other_cores else self.workload
        compiler = NetworkCompiler(changed_requests(self.requests, options_of(settings)))
        return compile_product(workload, compiler, self.options_at(settings))
