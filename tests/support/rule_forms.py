"""Write one operator, with whatever feeds it, in a line; and ask the rules about it."""

from dataclasses import dataclass, field, replace

import numpy as np

from c7xsim.compiler.passthrough import drop_passthrough
from c7xsim.compiler.patterns import fuse_patterns
from c7xsim.compiler.rules import failed_checks
from c7xsim.compiler.rules.subject import Subject
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Input, Model, Node, Tensor, constant_of
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device

IMAGE, TRANSPOSED = (1, 8, 12, 16), (1, 8, 16, 12)


@dataclass(frozen=True, eq=False)
class Form:
    """An operand is a shape (an input), a constant, another form, or None (left out)."""

    op: str
    operands: tuple
    attrs: dict = field(default_factory=dict)
    outputs: int = 1
    file_op: str = ""
    format: str = "onnx"
    opset: int = 13
    chip: str = "am69a"
    bits: int = 8

    def but(self, **changes):
        return replace(self, **changes)

    def tflite(self, file_op):
        return replace(self, format="tflite", file_op=file_op, opset=0)

    def caffe(self, file_op):
        return replace(self, format="caffe", file_op=file_op, opset=0)


def op(name, *operands, **attrs):
    return Form(name, operands or (IMAGE,), attrs)


def weights(*shape):
    return Tensor(shape, constant=True)


def values(numbers):
    return constant_of(np.asarray(numbers))


def _pair(side):
    return [side, side] if isinstance(side, int) else list(side)


def conv(kernel, stride=1, groups=1, x=IMAGE, channels=8, **attrs):
    return op("Conv", x, weights(channels, 8 // groups, *_pair(kernel)), strides=_pair(stride), group=groups, **attrs)


def depthwise(kernel, stride=1, **attrs):
    return conv(kernel, stride, groups=8, **attrs)


def deconv(kernel, stride=2, groups=1, **attrs):
    kernels = weights(8, 8 // groups, *_pair(kernel))
    return op("ConvTranspose", IMAGE, kernels, strides=_pair(stride), group=groups, **attrs)


def pool(kernel, stride=1, kind="MaxPool", **attrs):
    return op(kind, kernel_shape=_pair(kernel), strides=_pair(stride), **attrs)


def resize(scales=(2, 2), **attrs):
    by = {} if "sizes" in attrs else {"scales": [1, 1, *scales]}
    return op("Resize", **{"mode": "linear", **by, **attrs})


def cut(axes, x=IMAGE, step=1):
    return op("Slice", x, starts=[0] * len(axes), ends=[1] * len(axes), axes=axes, steps=[step] * len(axes))


def written_out_layer_norm(axis):
    x = op("Relu")
    centred = op("Sub", x, op("ReduceMean", x, axes=[axis]))
    variance = op("ReduceMean", op("Pow", centred, values(2.0)), axes=[axis])
    return op("Div", centred, op("Sqrt", op("Add", variance, values(1e-5))))


def box_head():
    """The end of a stock YOLO: the odds of 16 bins for each of 4 sides, and their mean."""
    return op("Conv", op("Softmax", (1, 16, 4, 100), axis=1), weights(1, 16, 1, 1))


def model_of(form):
    nodes, inputs, constants, names = [], [], {}, {}

    def name_of(operand):
        if operand is None:
            return ""
        if isinstance(operand, Form):
            return names.get(operand) or add(operand)
        name = f"tensor{len(inputs) + len(constants)}"
        if isinstance(operand, Tensor):
            constants[name] = operand
        else:
            inputs.append(Input(name, operand))
        return name

    def add(part):
        operands = tuple(map(name_of, part.operands))
        name = names[part] = f"{part.op}{len(nodes)}"
        results = (name, *(f"{name}:{index}" for index in range(1, part.outputs)))
        nodes.append(Node(name, part.op, operands, results, part.attrs, (name,), part.file_op))
        return name

    add(form)
    return Model("form", form.format, tuple(nodes), tuple(inputs), nodes[-1].outputs, constants, opset=form.opset)


def failed_by_release(form, releases):
    """For each release, the checks that some node of the form fails. Each must have a fix for that node."""
    model = model_of(form)
    inferred = infer(model, {entry.name: entry.shape for entry in model.inputs})
    first = model.inputs[0].shape
    frames = first[0] if len(first) >= 4 else 1
    firmware = build_device(built_in(form.chip)).firmware
    failed = {}
    for release in releases:
        graph = fuse_patterns(drop_passthrough(inferred, release.series))
        failed[release] = []
        for node in graph.nodes:
            subject = Subject(model, graph, node, form.bits, frames)
            checks = failed_checks(subject, release, firmware)
            assert all(check.fix_for(subject).endswith(".") for check in checks)
            failed[release] += checks
    return failed
