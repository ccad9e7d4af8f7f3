"""Limits of the operators that only move data."""

from c7xsim.compiler.rules.rule import TRANSFORMERS, C, Rule, Subject, W
from c7xsim.graph.ir import real_rank
from c7xsim.graph.shapes.layout import padding, permutation, slices

_SLICES = "Slice Split"
_AS_CONV = "Write it as a convolution with fixed weights, which keeps the result."
_CUT = "If this is in a detection head, name the heads in a prototxt; otherwise cut the graph before it."


def _cut_axes(s: Subject) -> set[int]:
    return {len(s.shape) - axis for axis, side in enumerate(s.shape) if side != s.result[axis]}


def _is_a_real_transpose(s: Subject) -> bool:
    return not s.operation.attr("layout_only")


def _moves_width_outermost(s: Subject) -> bool:
    return len(s.shape) > 4 and permutation(s.operation).index(len(s.shape) - 1) < len(s.shape) - 4


def _pads_more_than_planes(s: Subject) -> bool:
    return s.operation.attr("mode", "constant") != "constant" or any(any(added) for added in padding(s.operation)[:-2])


def _follows_pointwise_conv(s: Subject) -> bool:
    producer = s.graph.producers.get(s.node.inputs[0])
    return producer is not None and producer.op == "Conv" and s.graph.in_shape(producer, 1)[2:] == (1, 1)


RULES = (
    Rule(
        "concat-axis",
        "Concat",
        "refused",
        "-9.1",
        "Concat must join channels, or flattened rows.",
        _CUT,
        lambda s: s.axis(1) != C and not s.from_caffe and not (s.axis(1) == W and s.is_flat(s.result)),
    ),
    Rule(
        "concat-axis",
        "Concat",
        "refused",
        "9.2-",
        "Concat must join channels, rows or columns.",
        "Join along the channels.",
        lambda s: s.axis(1) > C,
    ),
    Rule("slice-axis", _SLICES, "refused", "-9.1", "Slices must be of channels.", _CUT, lambda s: _cut_axes(s) - {C}),
    Rule(
        "slice-axis",
        _SLICES,
        "refused",
        "9.2-",
        "A slice may cut one axis, and not the batch.",
        "Use one Slice for each axis.",
        lambda s: len(_cut_axes(s)) > 1 or (len(s.shape) in (4, 6) and len(s.shape) in _cut_axes(s)),
    ),
    Rule(
        "slice-step",
        "Slice",
        "refused",
        "8.0-",
        "A slice's step must be 1. YOLO's Focus stem has step 2.",
        _AS_CONV,
        lambda s: any(part.step != 1 for part in slices(s.operation).values()),
    ),
    Rule(
        "slice-bounds",
        _SLICES,
        "refused",
        "10.0-",
        "A slice needs constant bounds, a batch of 1, and four axes longer than 1 at most.",
        _CUT,
        lambda s: len(s.variable_shapes) > 1 or s.frames > 1 or real_rank(s.shape) > 4,
    ),
    Rule(
        "pad-mode",
        "Pad",
        "refused",
        "10.0-",
        "Pad must be constant, on height and width.",
        "Pad with zeros; add channels with a 1x1 convolution.",
        _pads_more_than_planes,
    ),
    Rule(
        "pad-value",
        "Pad",
        "refused",
        "11.2-",
        "Pad's value must be 0.",
        "Pad with zeros.",
        lambda s: any(s.operation.numbers("value", 2) or ()),
    ),
    Rule(
        "depth-to-space-block",
        "DepthToSpace",
        "refused",
        "-10.1",
        "The block must be 2, 4 or 8.",
        "Use Resize, and retrain.",
        lambda s: s.operation.attr("blocksize") not in (2, 4, 8),
    ),
    Rule(
        "depth-to-space-slow",
        "DepthToSpace",
        "slow",
        "-10.1",
        "DepthToSpace is optimised only after a 1x1 convolution.",
        "Put a 1x1 convolution before it.",
        lambda s: not _follows_pointwise_conv(s),
    ),
    Rule(
        "depth-to-space-device",
        "DepthToSpace",
        "refused",
        "9.0-10.1",
        "This device refuses DepthToSpace.",
        "Use 11.0 or later.",
        chips=("am62a", "am67a"),
    ),
    Rule(
        "flatten-16-bit",
        "Flatten",
        "slow",
        "-9.2",
        "Flatten is not optimised at 16 bits.",
        "Pool before it.",
        lambda s: s.bits == 16 and not s.is_flat(s.shape),
    ),
    Rule(
        "reshape-pattern",
        "Reshape",
        "refused",
        "-8.5",
        "Reshape is accepted only to flatten, or in a shuffle or detection head.",
        _CUT,
        lambda s: not s.is_flat(s.result) and _is_a_real_transpose(s),
        inferred=True,
    ),
    Rule(
        "reshape-slow",
        "Reshape",
        "slow",
        "9.1",
        "Reshapes move their data.",
        "Use 9.2 or later.",
        lambda s: not s.is_flat(s.shape),
        source=TRANSFORMERS,
    ),
    Rule(
        "constant-shape",
        "Reshape Expand",
        "refused",
        "10.0-",
        "The target shape must be constant.",
        "Export with fixed shapes, or simplify the model.",
        lambda s: len(s.variable_shapes) > 1,
    ),
    Rule(
        "transpose-pattern",
        "Transpose",
        "refused",
        "-8.6",
        "Transpose is accepted only in a shuffle or an SSD head.",
        f"Export with channels first. {_CUT}",
        _is_a_real_transpose,
    ),
    Rule(
        "transpose-axes",
        "Transpose",
        "refused",
        "9.0-9.2",
        "Transpose takes four axes longer than 1 at most.",
        "Merge axes that stay together.",
        lambda s: real_rank(s.shape) > 4,
    ),
    Rule(
        "transpose-axes",
        "Transpose",
        "refused",
        "10.0-10.1",
        "The batch axis must stay first.",
        "Leave the batch axis alone.",
        lambda s: len(s.shape) == 4 and permutation(s.operation)[0] != 0,
    ),
    Rule(
        "transpose-axes",
        "Transpose",
        "slow",
        "10.0-10.1",
        "Transposes of more than four axes are restricted, in unclear words.",
        "Use 11.0 or later.",
        lambda s: len(s.shape) > 4,
    ),
    Rule(
        "transpose-axes",
        "Transpose",
        "refused",
        "11.2-",
        "Above four axes, the width may not move outside the last four.",
        "Do it as two transposes.",
        _moves_width_outermost,
    ),
    Rule(
        "gather-rows",
        "Gather",
        "refused",
        "8.6-",
        "Gather must take whole rows, by a list of indices.",
        "Use Slice.",
        lambda s: len(s.operation.shape(1)) > 1 or (s.axis(0) == W and len(s.shape) > 1),
    ),
    Rule(
        "scatter-base",
        "ScatterND",
        "refused",
        "8.5-",
        "ScatterND must write into a tensor of zeros.",
        "Replace assignment to a slice with Concat.",
        lambda s: not s.operation.tensor().constant,
    ),
)
