"""Read the buffer logs of TI's compiler, and plan the same layers here."""

import re
from math import isqrt, prod
from typing import NamedTuple

from c7xsim.compiler.program import Layer, Program, Scoring, Value
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.shapes.windows import Window
from c7xsim.planner.driver import make_plan
from c7xsim.targets import kernels
from c7xsim.zoo import ZOO
from helpers import SHARED, request_of

HEADER = re.compile(
    r"\d+\(\s*(?:TIDL_)?(?P<type>\w+)\s*\) \[\d+, (?P<id>\d+)\] --\[(?P<source>.*?)\] => \[(?P<result>.*?)\] "
    r"\*\*\* \[(?P<group_channels>\d+)\].* \[\d+\], "
    r"\[(?P<weight_loads>\d+)\],\s*\[(?P<calls>\d+)\] -\[(?P<inputs>.*?)\]"
)
KINDS = {
    "DataC": (kinds.CONVERT, kernels.CONVERT),
    "Conv": (kinds.CONV, kernels.DENSE),
    "EltW": (kinds.ELTWISE, kernels.ELTWISE),
    "Conc": (kinds.CONCAT, kernels.CONCAT),
    "Pool": (kinds.POOL, kernels.POOL),
    "Resi": (kinds.RESIZE, kernels.RESIZE_NEAREST),
    "Batc": (kinds.BATCHNORM, kernels.BATCHNORM),
    "Slic": (kinds.SLICE, kernels.COPY),
    "Dete": (kinds.DETECTION, kernels.DETECTION),
}


class Logged(NamedTuple):
    """One layer of TI's plan."""

    layer: Layer
    source_shape: tuple
    output_bits: int
    in_l3: bool
    calls: int
    streams_weights: bool


def last_buffer(block, label):
    """The memory, and the bytes in a row, of what a line's data goes to."""
    line = re.search(rf"^\s*{label}:(.*)", block, re.MULTILINE)[1]
    buffer = [side for side in line.split("||||") if "NONE" not in side][-1]
    return buffer.split(",")[0].strip(), int(re.findall(r"\(\s*(\d+)\)", buffer)[1])


def shape_of(text):
    channels, width, height = map(int, text.split("x"))
    return 1, channels, height, width


def window_of(kind, head, block, bits):
    source, result = shape_of(head["source"]), shape_of(head["result"])
    if kind not in (kinds.CONV, kinds.POOL):
        return Window()
    groups = source[1] // int(head["group_channels"]) if kind is kinds.CONV else 1
    side = 3  # the log does not give a pool's or a depthwise layer's
    if kind is kinds.CONV and groups == 1:
        weight_row = re.search(r"WT:.*?\).*?\(\s*(\d+)\)", block)[1]
        side = isqrt(int(weight_row) * 8 // bits // source[1])
    stride = round(source[2] / result[2])
    return Window((side, side), (stride, stride), pads=(side // 2,) * 4, groups=groups)


def read_plan(case):
    """All but the layers that only lay the detections out."""
    (path,) = (SHARED / "measurements/artifacts" / case).glob("bufinfolog*.txt")
    bits = 16 if "16bit" in case else 8
    logged = []
    for block in re.split(r"^------ *(?=\d)", path.read_text(), flags=re.MULTILINE)[1:]:
        head = HEADER.match(block)
        names = [name for name in KINDS if head["type"].startswith(name)]
        if not names:
            continue
        kind, kernel = KINDS[names[0]]
        shape, window = shape_of(head["result"]), window_of(kind, head, block, bits)
        memory, plane_bytes = last_buffer(block, "OUT")
        is_wide = kind in (kinds.CONV, kinds.CONCAT) and plane_bytes >= 2 * prod(shape[2:])
        layer = Layer(
            name=head["id"],
            op=head["type"],
            kind=kind,
            kernel=kernels.DEPTHWISE if window.groups > 1 else kernel,
            nodes=(),
            inputs=tuple(head["inputs"].split()),
            outputs=(head["id"],),
            shape=shape,
            stage=0,
            window=window,
            weights=shape[1] * int(head["group_channels"]) * prod(window.kernel) if kind is kinds.CONV else 0,
            bits=16 if is_wide else bits,
            scoring=Scoring(0.3, 200, "objectness") if kind is kinds.DETECTION else None,
        )
        streams = int(head["weight_loads"]) > 1
        logged.append(
            Logged(layer, shape_of(head["source"]), layer.bits, memory == "MSMC", int(head["calls"]), streams)
        )
    return logged


def planned_here(case, logged):
    """The plan of the same layers, on the same device and release."""
    read = {name for each in logged for name in each.layer.inputs}
    values = {}
    for each in logged:
        for name in each.layer.inputs:
            values.setdefault(name, Value(each.source_shape, 8, name, shared=True))
        name = each.layer.name
        values[name] = Value(each.layer.shape, each.output_bits, name, shared=name not in read)
    device, sdk, _ = case.split("_", 2)
    target = request_of(ZOO["resnet18"].build(), device=device, sdk=sdk).target
    return make_plan(Program(tuple(each.layer for each in logged), values), target)
