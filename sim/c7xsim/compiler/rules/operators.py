"""Which operators each release has at all, and the limits that hold for every operator."""

from c7xsim.compiler.rules.rule import TRANSFORMERS, Rule, Subject
from c7xsim.graph.ir import real_rank
from c7xsim.graph.operators import OPERATORS
from c7xsim.targets.releases import RELEASES, parse_release


def _first_listed() -> dict[str, str]:
    names: dict[str, list[str]] = {}
    for operator in OPERATORS.values():
        if operator.first_listed:
            names.setdefault(operator.first_listed, []).append(operator.name)
    return {release: " ".join(names[release]) for release in sorted(names, key=parse_release)}


FIRST_LISTED = _first_listed()
# From the notes of patch 11.2.1 for AM67A, and taken to hold for 11.2 on every device.
PATCH_11_2_1 = FIRST_LISTED.pop("11.2.1")
_LISTED = {operator.name for operator in OPERATORS.values() if operator.first_listed}

# What to write instead of an operator that a release lacks.
SUBSTITUTES = {
    "HardSwish": "Write it as x * HardSigmoid(x), or use ReLU and retrain.",
    "Gelu": "Export at opset 19 or lower, where GELU is written with Erf, a form that TIDL knows from 9.1.",
    "Erf": "Erf is accepted only inside GELU.",
    "Sub": "Subtracting a constant can be written as Add.",
    "Div": "Dividing by a constant can be written as Mul.",
    "MatMul": "With constant weights, write it as a 1x1 Conv or a Gemm.",
    "LRN": "Use BatchNormalization and retrain.",
    "Cast": "TIDL takes a Cast only at an input or an output. Remove it, or move it there.",
    "NonMaxSuppression": "Name the detection heads in a prototxt, so that TIDL's own layer replaces the decoding.",
    **dict.fromkeys(
        ("QLinearConv", "QLinearAdd", "QLinearMatMul", "ConvInteger", "MatMulInteger", "QGemm"),
        "TIDL does not take ONNX's QOperator form. Export the float model, or quantise in QDQ form.",
    ),
}


def _is_unlisted(s: Subject) -> bool:
    return s.node.op not in _LISTED and not (s.from_caffe and s.node.op == "GlobalMaxPool")


def _is_not_yet_listed(s: Subject) -> bool:
    """Some of these arrive earlier under another name."""
    squeezes_a_row = s.node.op in ("Squeeze", "Unsqueeze") and s.is_flat(s.shape)
    return not (squeezes_a_row or s.node.file_op in ("Eltwise", "Scale", "Bias", "PACK"))


def _shapes(s: Subject) -> list[tuple[int, ...]]:
    return [*s.variable_shapes, s.result]


def _before(first: str) -> str:
    return f"-{RELEASES[RELEASES.index(parse_release(first)) - 1]}"


_MOVE_IT = "Replace it, or move it to the end of the network and cut the graph before it."
RULES = (
    Rule("operator-unsupported", "*", "refused", "8.0-", "No release lists this operator.", _MOVE_IT, _is_unlisted),
    *(
        Rule(
            "operator-too-new",
            f"{ops} {PATCH_11_2_1 if first == '11.2' else ''}",
            "refused",
            _before(first),
            f"This operator is first listed in release {first}.",
            _MOVE_IT,
            _is_not_yet_listed,
            inferred=True,
        )
        for first, ops in FIRST_LISTED.items()
        if first != "8.0"
    ),
    Rule(
        "operator-too-new",
        "Slice Concat Unsqueeze QuantizeLinear DequantizeLinear",
        "refused",
        "-9.2",
        "TFLite's STRIDED_SLICE, PACK, QUANTIZE and DEQUANTIZE are first listed in release 10.0.",
        _MOVE_IT,
        lambda s: s.node.file_op in ("STRIDED_SLICE", "PACK", "QUANTIZE", "DEQUANTIZE"),
        inferred=True,
    ),
    Rule(
        "operator-from-patch",
        PATCH_11_2_1,
        "slow",
        "11.2",
        "Only the notes of patch 11.2.1 for AM67A list this operator.",
        "Check that your tools are 11.2.1 or later.",
        source="TIDL 11.2.1 release notes for AM67A",
        inferred=True,
    ),
    Rule(
        "tensor-rank",
        "*",
        "refused",
        "-9.0",
        "Tensors may have four axes at most, outside a channel shuffle.",
        "If this decodes boxes, name the heads in a prototxt; otherwise reshape to four axes.",
        lambda s: max(map(len, _shapes(s))) > 4,
        source="a compile log in edgeai-yolov5's tracker",
        inferred=True,
    ),
    Rule(
        "tensor-rank",
        "*",
        "refused",
        "9.1-",
        "Tensors may have six axes longer than 1 at most.",
        "Merge axes.",
        lambda s: max(map(real_rank, _shapes(s))) > 6,
    ),
    Rule(
        "tensor-rank",
        "Gemm Dense MatMul Resize ArgMax",
        "refused",
        "10.0-",
        "This operator takes four axes longer than 1 at most.",
        "Merge axes.",
        lambda s: max(map(real_rank, _shapes(s))) > 4,
    ),
    Rule(
        "window-rank",
        "Conv ConvTranspose MaxPool AveragePool GlobalAveragePool",
        "refused",
        "8.0-",
        "Convolution and pooling must be two-dimensional. TI confirms this for 3-D; 1-D is not listed either.",
        "Write a 1-D layer as a 2-D one of height 1; fold a depth or time axis into the channels.",
        lambda s: len(s.shape) != 4,
        source="edgeai-tidl-tools tracker, answer by TI",
        inferred=True,
    ),
    Rule(
        "lookup-slow",
        "Sigmoid SiLU HardSigmoid Tanh Elu GeluPattern Softmax",
        "slow",
        "8.0-",
        "Look-up-table activations are not accelerated on this device.",
        "Use ReLU and retrain, if the time matters.",
        chips=("am62a",),
    ),
    Rule(
        "lookup-slow",
        "Sigmoid SiLU HardSigmoid Tanh Elu GeluPattern Softmax",
        "slow",
        "9.2",
        "Look-up-table activations are not accelerated on this device.",
        "Use a later release.",
        chips=("am67a",),
    ),
    Rule(
        "lookup-refused",
        "Softmax GeluPattern",
        "refused",
        "9.1",
        "This device refuses Softmax and GELU.",
        "Use a later release.",
        chips=("am62a",),
        source=TRANSFORMERS,
    ),
)
