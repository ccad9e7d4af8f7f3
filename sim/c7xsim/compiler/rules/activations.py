"""Limits of activations and normalisations."""

from c7xsim.compiler.rules.rule import EVERY_RELEASE, ONNX, TRANSFORMERS, Refused, Rule, Slow
from c7xsim.compiler.rules.subject import WIDTH, Subject, has_several_variables, is_16_bit_map
from c7xsim.graph.shapes.arithmetic import clip_bounds

_USE_RELU = "Replace the activation with ReLU, and retrain."
_LAYER_NORMS = "LayerNormPattern LayerNormalization"


def _clips_away_zero(subject: Subject) -> bool:
    if has_several_variables(subject):  # the rule constant-parameters reports that
        return False
    low, high = clip_bounds(subject.operation)
    return not low <= 0 < high


def _is_training(subject: Subject) -> bool:
    return bool(subject.operation.attr("training_mode"))


def _has_slopes_off_channels(subject: Subject) -> bool:
    slope = subject.operation.tensor(1)
    aligned = (1,) * (len(subject.shape) - len(slope.shape)) + slope.shape
    channels = aligned[-3:-2] + aligned[1:2]  # as TIDL counts axes, and as ONNX does
    return slope.constant and slope.elements not in (1, *channels)


def _is_not_along_width(subject: Subject) -> bool:
    return subject.axis(-1) != WIDTH


def without_lookup(subject: Subject) -> str:
    """Return how to be rid of a Sigmoid or its like.

    ReLU can stand in for an activation, but not for a score or a gate.
    """
    if subject.node.op in ("SiLU", "GeluPattern", "Elu"):
        return _USE_RELU
    products = [reader for reader in subject.readers if reader.op == "Mul"]
    if any(subject.node.inputs[0] in product.inputs for product in products):
        return "With the Mul after it, it forms one activation. Replace both with ReLU, and retrain."
    if subject.is_in_tail:
        return "It only scales the results: cut the graph before it, and apply it in your application."
    if products:
        return "It gates another tensor. Remove the gate (a squeeze-and-excite block, say), and retrain."
    return _USE_RELU


def _faster_than_lookup(subject: Subject) -> str:
    if subject.node.op != "Softmax":
        return without_lookup(subject)
    if subject.node.outputs[0] in subject.graph.outputs:
        return "If you need only the winning class, cut the graph before the Softmax."
    return "Nothing cheaper computes the same. If the time matters, choose a device that accelerates it."


_NOT_ACCELERATED = "Look-up-table activations are not accelerated on this device."

RULES = (
    Rule(
        id="constant-parameters",
        ops="BatchNormalization PRelu Clip",
        fix="Export the model in evaluation mode, with its parameters stored as constants.",
        limits=(
            Refused(
                releases=EVERY_RELEASE, sentence="The layer's parameters must be constant.", when=has_several_variables
            ),
            Refused(
                releases=EVERY_RELEASE,
                ops="BatchNormalization",
                sentence="BatchNormalization may not be in training mode.",
                when=_is_training,
            ),
        ),
    ),
    Rule(
        id="prelu-slope",
        ops="PRelu",
        fix="Write it as Relu(x) - slope * Relu(-x), with Mul and Add: the result is the same.",
        limits=(
            Refused(
                releases=EVERY_RELEASE,
                formats=ONNX,
                sentence="PRelu takes one slope for each channel.",
                when=_has_slopes_off_channels,
            ),
        ),
    ),
    Rule(
        id="clip-range",
        ops="Clip",
        fix="Shift the values with an Add before and after it, so that 0 is in the range: the result is the same.",
        limits=(Refused(releases="10.1-", sentence="Clip needs min <= 0 < max.", when=_clips_away_zero),),
    ),
    Rule(
        id="lookup-slow",
        ops="Sigmoid SiLU HardSigmoid Tanh Elu GeluPattern Softmax",
        fix=_faster_than_lookup,
        limits=(
            Slow(releases=EVERY_RELEASE, lacks="lookup_accelerated", sentence=_NOT_ACCELERATED, unaided_lookup=True),
            Slow(
                releases="9.2",
                has="lookup_accelerated",
                lacks="lookup_accelerated_on_9_2",
                sentence=_NOT_ACCELERATED,
                unaided_lookup=True,
                fix="Use release 10.0 or later.",
            ),
        ),
    ),
    Rule(
        id="lookup-refused",
        ops="Softmax GeluPattern",
        fix="Use release 9.2 or later.",
        limits=(
            Refused(
                releases="9.1",
                lacks="softmax_on_9_1",
                sentence="This device refuses Softmax and GELU.",
                source=TRANSFORMERS,
            ),
        ),
    ),
    Rule(
        id="transformer-16-bit",
        ops="Softmax LayerNormPattern GeluPattern",
        fix="Keep this layer at 8 bits.",
        limits=(Refused(releases="9.1", sentence="This layer exists at 8 bits only.", when=is_16_bit_map),),
    ),
    Rule(
        id="layernorm-axis",
        ops=_LAYER_NORMS,
        fix="Transpose or reshape, so that the normalised axis comes last, and undo that after the layer.",
        limits=(
            Refused(
                releases="9.1-",
                sentence="Layer normalisation must run along the width alone.",
                when=_is_not_along_width,
            ),
        ),
    ),
    Rule(
        id="layernorm-slow",
        ops=_LAYER_NORMS,
        fix="Use release 9.2 or later.",
        limits=(
            Slow(
                releases="9.1",
                sentence="Layer normalisation runs about 4 times slower than TI's goal.",
                slowdown="layernorm_slowdown",
                source=TRANSFORMERS,
            ),
        ),
    ),
)
