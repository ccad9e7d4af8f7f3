"""The input and output buffers that an application must allocate, and the findings about them."""

from collections.abc import Iterator
from dataclasses import replace
from math import prod

from c7xsim.base.units import element_bits, listed, shape_text
from c7xsim.compiler.network import nth, with_frames
from c7xsim.compiler.program import Layer, dims_of
from c7xsim.findings.finding import Finding
from c7xsim.findings.memory import OUTPUT_SCALE, OUTPUT_SIX_AXES
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Graph, Shape
from c7xsim.results.simulation import BufferInfo, Build
from c7xsim.targets import behaviour


def input_buffers(build: Build) -> tuple[BufferInfo, ...]:
    """Describe the network's input buffers, in the order of the model's file."""
    graph = _batched_graph(build)
    shared = _shared_values(build)
    buffers = []
    for name in graph.inputs:
        buffer = _plain_buffer(name, graph.tensors[name].shape, build.compiled.input_types[name])
        if build.target.flow == "tidlrt" and name in shared:
            buffer = _as_planned(buffer, build, shared[name], spare_planes=1)  # TIDL asks for one after an input
        buffers.append(buffer)
    return tuple(buffers)


def output_buffers(build: Build) -> tuple[BufferInfo, ...]:
    """Describe the network's output buffers, in the order of the model's file."""
    graph = _batched_graph(build)
    shared = _shared_values(build)
    producers: dict[str, Layer] = {}
    for layer in build.plan.program.layers:
        producers.update(dict.fromkeys(layer.outputs, layer))

    buffers = []
    for index, name in enumerate(graph.outputs):
        tensor = graph.tensors[name]
        buffer = _plain_buffer(name, tensor.shape, tensor.dtype)
        value = shared.get(name)
        if value in producers and build.target.flow == "tidlrt":
            element_type = nth(build.target.options.output_types, index)
            element_type = element_type or _integer_type(build, name, value, producers[value]) or tensor.dtype
            buffer = _as_planned(replace(buffer, element_type=element_type), build, value, spare_planes=0)
        if value in producers and (build.target.flow == "tidlrt" or build.request.network.model.format == "onnx"):
            extra_axes = behaviour.OUTPUT_AXES.on(build.target.rules) - len(tensor.shape)
            buffer = replace(buffer, runtime_shape=(1,) * extra_axes + tensor.shape)
        buffers.append(buffer)
    return tuple(buffers)


def _batched_graph(build: Build) -> Graph:
    return with_frames(build.graph, build.target.batch, build.target.model_batch)


def _shared_values(build: Build) -> dict[str, str]:
    """Map each tensor at a subgraph's edge to the program's value that the application can reach."""
    program = build.plan.program
    shared = {}
    for subgraph in program.subgraphs:
        for name in subgraph.inputs + subgraph.outputs:
            shared[program.values[name].origin] = name
    return shared


def _integer_type(build: Build, name: str, value: str, producer: Layer) -> str | None:
    """Return the integer type that the layer writes, or None if its output has the model's own type."""
    bits = build.plan.program.values[value].bits
    if bits >= 32 or producer.kind is kinds.CONVERT:
        return None
    node = build.compiled.graph.producers.get(name)
    if producer.kind is kinds.ARGMAX or (node is not None and node.op == "Relu"):
        return f"uint{bits}"
    return f"int{bits}"


def _plain_buffer(name: str, shape: Shape, element_type: str) -> BufferInfo:
    """Describe a buffer as the open-source runtimes hand it over, with padding and scale hidden."""
    dims = dims_of(shape)
    return BufferInfo(
        name=name,
        shape=shape,
        runtime_shape=shape,
        element_type=element_type,
        bytes=prod(shape) * element_bits(element_type) // 8,
        padding=(0, 0, 0, 0),
        line_pitch=dims.width,
        channel_pitch=dims.height * dims.width,
        scaled_by="runtime",
    )


def _as_planned(buffer: BufferInfo, build: Build, value: str, spare_planes: int) -> BufferInfo:
    layout = build.plan.layouts[value]
    held = build.plan.program.values[value]
    element_bytes = element_bits(buffer.element_type) // 8
    channel_pitch = layout.channel_pitch_bytes * 8 // held.bits
    planes = held.dims.frames * build.plan.replicas * (held.dims.channels + spare_planes)
    return replace(
        buffer,
        bytes=planes * channel_pitch * element_bytes,
        padding=(layout.pad_rows, layout.pad_columns, layout.pad_rows, 0),  # a row's right is the next row's left
        line_pitch=layout.line_pitch,
        channel_pitch=channel_pitch,
        scaled_by="runtime" if element_bytes >= 4 else "application",
    )


def output_findings(build: Build) -> Iterator[Finding]:
    """Report outputs that come back with extra axes, or as integers that the application must scale."""
    outputs = output_buffers(build)
    longer = [output for output in outputs if len(output.runtime_shape) == 6 and len(output.shape) < 6]
    if longer and build.target.flow == "osrt":
        first = longer[0]
        yield OUTPUT_SIX_AXES.raised(
            _producers(build.graph, [output.name for output in longer]),
            name=first.name,
            runtime_shape=shape_text(first.runtime_shape),
            shape=shape_text(first.shape),
        )
    unscaled = [output.name for output in outputs if output.scaled_by == "application"]
    if unscaled:
        yield OUTPUT_SCALE.raised(_producers(build.graph, unscaled), names=listed(unscaled))


def _producers(graph: Graph, tensors: list[str]) -> list[str]:
    """Return the file's nodes that compute these tensors."""
    return [node for name in tensors if name in graph.producers for node in graph.producers[name].sources]
