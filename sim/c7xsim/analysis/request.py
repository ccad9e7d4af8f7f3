"""A network, its options and its device, and the way from there to a plan."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from c7xsim.base.options import Options
from c7xsim.base.values import Size
from c7xsim.compiler.driver import Compiled, compile_graph
from c7xsim.compiler.sizing import Network
from c7xsim.compiler.target import Target, resolve_target
from c7xsim.device.files import Description
from c7xsim.device.loading import DEFAULT_DEVICE
from c7xsim.graph.ir import Graph, Shape
from c7xsim.planner.driver import make_plan
from c7xsim.planner.plan import Plan
from c7xsim.readers.device_config import describe_device
from c7xsim.readers.source import read_source


@dataclass(frozen=True, eq=False)
class Request:
    """Holds all that was read from disk, so it can be sent to another process or machine."""

    network: Network
    options: Options
    description: Description

    @staticmethod
    def read(
        model: str | Path,
        options: Options,
        network: str | Path | None = None,
        runtime_options: Mapping[str, Any] | None = None,
    ) -> "Request":
        source = read_source(model, network, runtime_options)
        options = options.over(source.options)
        return Request(Network.of(source), options, describe_device(options.device or DEFAULT_DEVICE))

    def changed(self, changes: Options) -> "Request":
        description = describe_device(changes.device) if changes.device else self.description
        return replace(self, options=changes.over(self.options), description=description)

    def at_size(self, size: Size) -> "Request":
        """Where image inputs differ in size, only the first is resized."""
        images = self.network.images
        name = "" if len({entry.plane for entry in images}) <= 1 else images[0].name
        others = self.options.size or () if name else ()
        return self.changed(Options(size=(*others, (name, size))))

    @cached_property
    def target(self) -> Target:
        return resolve_target(self.network.model, self.options, self.description)

    @cached_property
    def shapes(self) -> dict[str, Shape]:
        return self.network.input_shapes(self.options)

    @property
    def size(self) -> Size | None:
        return self.network.size_of(self.shapes)

    @cached_property
    def graph(self) -> Graph:
        """Raises NodeError if the network cannot take this size."""
        return self.network.at(self.shapes)

    @cached_property
    def compiled(self) -> Compiled:
        return compile_graph(self.network.model, self.graph, self.target)

    @cached_property
    def plain_plan(self) -> Plan:
        """Without super-tiling."""
        return make_plan(self.compiled.program, self.target)
