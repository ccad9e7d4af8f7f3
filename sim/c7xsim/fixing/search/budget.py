"""What one search may change, and the sites at which it may apply a rewrite."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError, did_you_mean, quoted
from c7xsim.base.units import ceil_div
from c7xsim.fixing.search.candidate import Candidate
from c7xsim.fixing.search.steps import SiteGroup
from c7xsim.graph.ir import Model, Shape
from c7xsim.targets.options import Options
from c7xsim.transforms.catalogue import REWRITES
from c7xsim.transforms.rewrite import Rewrite, Site

# The changes that are no rewrites, and that --only and --skip can name.
DECODING_ON_ARM = "decoding-on-arm"
RISK_ON_ARM = "risk-on-arm"
SUBGRAPH_ON_ARM = "subgraph-on-arm"
HIGH_RES = "high-res"
DATA_CONVERT = "data-convert"
SUBGRAPH_NODES = "subgraph-nodes"
OPTION_CHANGES = (DECODING_ON_ARM, RISK_ON_ARM, SUBGRAPH_ON_ARM, HIGH_RES, DATA_CONVERT, SUBGRAPH_NODES)


def change_ids(retrain: bool) -> frozenset[str]:
    """Every change that keeps the result, and with `retrain` the others too."""
    rewrites = [rewrite.id for rewrite in REWRITES if rewrite.keeps_result or retrain]
    return frozenset((*rewrites, *OPTION_CHANGES))


def fix_budget(retrain: bool, only: Sequence[str], skip: Sequence[str], given: Options) -> frozenset[str]:
    """The ids of what the search may do. An option that the user gave is not the search's to change."""
    known = sorted(change_ids(retrain=True))
    for flag, names in (("--only", only), ("--skip", skip)):
        for name in names:
            if name not in known:
                hint = did_you_mean(name, known) or f" They are {', '.join(known)}."
                raise InputError(f"{flag}: {quoted(name)} is none of the changes that fix makes.{hint}")
    allowed = change_ids(retrain)
    for name in only:
        if name not in allowed:
            raise InputError(f"--only: {name} changes the values, so it needs --retrain too.")
    if only:
        allowed = frozenset((*only, DECODING_ON_ARM))  # without that, the model would be of no use
    if given.high_res is not None:
        allowed -= {HIGH_RES}
    if given.data_convert is not None:
        allowed -= {DATA_CONVERT}
    return allowed.difference(skip)


class Scope(Struct, frozen=True):
    """The search's limits."""

    allowed: frozenset[str]  # ids of changes
    needs_values: bool = True  # the model will be written, so a site whose weights are missing is of no use
    most_groups: int = 6  # of one rewrite's sites; each costs a simulation
    further_rewrites: int = 2  # that may follow a cure which did not help by itself

    @property
    def rewrites(self) -> list[Rewrite]:
        return [rewrite for rewrite in REWRITES if rewrite.id in self.allowed]

    def for_model(self, model: Model) -> "Scope":
        """Only an ONNX model can be written, so for another only options are left."""
        if model.format == "onnx":
            return self
        return replace(self, allowed=self.allowed.intersection(OPTION_CHANGES))

    def sites(self, candidate: Candidate, rewrite: Rewrite) -> list[Site]:
        """Nodes that a deny list keeps on the Arm are left as they are."""
        denied = candidate.nodes_found("denied")
        sites = [site for site in candidate.sites_of(rewrite) if denied.isdisjoint(site.nodes)]
        if self.needs_values:
            return [site for site in sites if not site.lacks_weights]
        return sites

    def grouped(self, candidate: Candidate, sites: list[Site]) -> tuple[SiteGroup, ...]:
        """Sites of one shape gain or lose alike, so they share a group. Where there are many, near sizes do too."""
        graph = candidate.context.graph
        shape_of = {node.name: graph.out_shape(node) for node in graph.nodes}
        by_shape: dict[tuple[Shape, ...], set[str]] = {}
        for site in sites:
            shapes = tuple(shape_of.get(name, ())[::-1] for name in site.nodes)  # so that the plane sorts first
            by_shape.setdefault(shapes, set()).add(site.name)
        alike = [by_shape[shapes] for shapes in sorted(by_shape)]
        step = max(1, ceil_div(len(alike), self.most_groups))
        return tuple(frozenset().union(*alike[start : start + step]) for start in range(0, len(alike), step))
