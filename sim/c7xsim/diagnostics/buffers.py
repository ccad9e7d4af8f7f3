"""The inputs and outputs that an application must allocate."""

from math import prod

from c7xsim.base.units import element_bits
from c7xsim.compiler.network import nth, with_frames
from c7xsim.compiler.program import dims_of
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Shape
from c7xsim.planner.plan import Plan
from c7xsim.request import Request
from c7xsim.results.build import Build
from c7xsim.results.simulation import BufferInfo
from c7xsim.targets import behaviour


def edge_buffers(build: Build) -> tuple[tuple[BufferInfo, ...], tuple[BufferInfo, ...]]:
    request, target, plan = build.request, build.target, build.plan
    graph = with_frames(build.graph, target.batch, target.model_batch)
    shared = {
        plan.program.values[name].origin: name
        for subgraph in plan.program.subgraphs
        for name in subgraph.inputs + subgraph.outputs
    }
    producers = {name: step.layer for step in plan.steps for name in step.layer.outputs}
    inputs = tuple(
        _buffer(
            request, plan, name, graph.tensors[name].shape, build.compiled.input_types[name], shared.get(name), True
        )
        for name in graph.inputs
    )
    outputs = []
    for index, name in enumerate(graph.outputs):
        element_type, value = graph.tensors[name].dtype, shared.get(name)
        if target.flow == "tidlrt" and value in producers:
            bits, producer = plan.program.values[value].bits, producers[value]
            node = build.compiled.graph.producers.get(name)
            unsigned = producer.kind is kinds.ARGMAX or (node is not None and node.op == "Relu")
            own_type = element_type if bits >= 32 or producer.kind is kinds.CONVERT else f"{'u' * unsigned}int{bits}"
            element_type = nth(target.options.output_types, index) or own_type
        outputs.append(
            _buffer(
                request,
                plan,
                name,
                graph.tensors[name].shape,
                element_type,
                value if value in producers else None,
                False,
            )
        )
    return inputs, tuple(outputs)


def _buffer(
    request: Request, plan: Plan, name: str, shape: Shape, element_type: str, value: str | None, is_input: bool
) -> BufferInfo:
    target, element_bytes = request.target, element_bits(element_type) // 8
    runtime_shape = shape
    if value and not is_input and (target.flow == "tidlrt" or request.network.model.format == "onnx"):
        runtime_shape = (1,) * (behaviour.OUTPUT_AXES.on(target.rules) - len(shape)) + shape
    if target.flow == "osrt" or value is None:  # the runtime hides padding and scales
        dims = dims_of(shape)
        pitches = dims.width, dims.height * dims.width
        return BufferInfo(
            name, shape, runtime_shape, element_type, prod(shape) * element_bytes, (0, 0, 0, 0), *pitches, "runtime"
        )
    layout, held = plan.layouts[value], plan.program.values[value]
    channel_pitch = layout.channel_pitch_bytes * 8 // held.bits
    planes = (
        held.dims.frames * plan.replicas * (held.dims.channels + is_input)
    )  # TIDL asks for a spare plane after an input
    return BufferInfo(
        name=name,
        shape=shape,
        runtime_shape=runtime_shape,
        element_type=element_type,
        bytes=planes * channel_pitch * element_bytes,
        padding=(
            layout.pad_rows,
            layout.pad_columns,
            layout.pad_rows,
            0,
        ),  # a row's right padding is the next row's left
        line_pitch=layout.line_pitch,
        channel_pitch=channel_pitch,
        scaled_by="runtime" if element_bytes >= 4 else "application",
    )
