"""Recognise, by their structure, the networks that lose accuracy at 8 bits in TI's published figures."""

from collections.abc import Iterator

from c7xsim.base.units import counted
from c7xsim.compiler.precision_scales import ASYMMETRIC, scale_type_of
from c7xsim.findings.finding import Finding
from c7xsim.findings.precision import ACCURACY_AT_8_BITS
from c7xsim.graph import layer_kinds as kinds
from c7xsim.results.simulation import Build
from c7xsim.targets import kernels

_GATES = ("SiLU", "Swish", "HardSwish", "HardSigmoid", "Mish")
_FEWEST_LAYERS = 4  # fewer are a detail of the network, and not its kind

_DEPTHWISE = "In TI's figures, MobileNet v2 loses 5.5 points and EfficientNet-lite0 11 on TDA4VM, and under 1 on AM68A."
_ATTENTION = "In TI's figures for AM68A, Swin-tiny loses 4.2 points, though DeiT-tiny loses 0.2."
_GATED = "In TI's figures for AM68A, MobileNet v3 large loses 3.8 points and YOLOv7 7.2."


def precision_findings(build: Build) -> Iterator[Finding]:
    """Yield one note at most. A model that is quantised already has had its accuracy measured."""
    if any(node.op == "DequantizeLinear" for node in build.graph.nodes):
        return
    narrow = [layer for layer in build.compiled.program.layers if layer.bits == 8 and not layer.on_arm]
    has_softmax = any(node.op == "Softmax" for node in build.graph.nodes)
    shares_scales = scale_type_of(build.target) != ASYMMETRIC
    depthwise = [layer for layer in narrow if layer.kernel is kernels.DEPTHWISE and shares_scales]
    attention = [layer for layer in narrow if layer.kind is kinds.MATMUL and has_softmax]
    gated = [layer for layer in narrow if layer.op in _GATES and layer.kind is kinds.ACTIVATION]

    for layers, noun, trait, evidence in (
        (depthwise, "depthwise convolution", "whose channels must share one weight scale here", _DEPTHWISE),
        (attention, "matrix product", "in attention", _ATTENTION),
        (gated, "gated activation", "such as SiLU or hard swish", _GATED),
    ):
        if len(layers) >= _FEWEST_LAYERS:
            nodes = [layer.nodes[0] for layer in layers if layer.nodes]
            yield ACCURACY_AT_8_BITS.raised(nodes, structure=f"{counted(len(layers), noun)} {trait}", evidence=evidence)
            return
