"""What was asked: a network, its options and its device."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.values import Size
from c7xsim.compiler.network import Network
from c7xsim.compiler.target import Target, resolve_target
from c7xsim.graph.ir import Model, Shape
from c7xsim.readers.content import Given
from c7xsim.readers.device_config import describe_device
from c7xsim.readers.source import read_source
from c7xsim.targets.files import Description
from c7xsim.targets.loading import DEFAULT_DEVICE
from c7xsim.targets.options import Options


class Request(Struct, frozen=True, eq=False, dict=True):
    """A request holds all that was read from disk, so it can be sent to another process or machine."""

    network: Network
    options: Options
    description: Description

    @staticmethod
    def read(
        model: Given,
        options: Options,
        network: Given | Model | None = None,
        runtime_options: Mapping[str, Any] | None = None,
    ) -> "Request":
        """Read the model, its config and the device. `options` override the config's."""
        source = read_source(model, network, runtime_options)
        options = options.over(source.options)
        return Request(Network.of(source), options, describe_device(options.device or DEFAULT_DEVICE))

    def changed(self, changes: Options) -> "Request":
        """Return the same request with some options changed."""
        description = describe_device(changes.device) if changes.device else self.description
        return replace(self, options=changes.over(self.options), description=description)

    def with_model(self, model: Model) -> "Request":
        """Return the same request for a rewritten network."""
        return replace(self, network=self.network.with_model(model))

    def at_size(self, size: Size) -> "Request":
        """Return the same request at another size. Where image inputs differ in size, only the first is resized."""
        images = self.network.images
        if len({entry.plane for entry in images}) <= 1:
            return self.changed(Options(size=(("", size),)))
        given = self.options.size or ()
        return self.changed(Options(size=(*given, (images[0].name, size))))

    def check(self) -> None:
        """Raise InputError if the options do not suit the device or the inputs."""
        _ = self.target, self.shapes

    @cached_property
    def target(self) -> Target:
        return resolve_target(self.network.model, self.options, self.description)

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return self.network.input_shapes(self.options)

    @property
    def size(self) -> Size | None:
        return self.network.size_of(self.shapes)
