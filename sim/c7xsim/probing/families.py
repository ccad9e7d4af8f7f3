"""The families of probes. Each repeats one kind of work, and is built at several sizes."""

from collections.abc import Callable, Iterator
from functools import partial
from math import sqrt

from msgspec import Struct

from c7xsim.base.units import KIB, MIB
from c7xsim.fixing.heads.detectors import Detector, Level
from c7xsim.graph.builder import Builder
from c7xsim.graph.ir import Model
from c7xsim.probing import blocks
from c7xsim.probing.blocks import Block
from c7xsim.targets.options import Options
from c7xsim.targets.schema import Device

_THIN_CHANNELS = 4  # of a probe's input and output, so that converting and copying them takes little time
_REPEATS = 4
_MOST_REPEATED_WEIGHTS = 300_000  # a block with more is not repeated, which keeps the files small
_CLASSES = 80
_STRIDES = (8, 16, 32)


class ProbeDraft(Struct, frozen=True):
    """A probe's network, without the values of its weights."""

    model: Model
    detector: Detector | None = None
    wide_layers: tuple[str, ...] = ()  # those whose outputs get 16 bits in an 8-bit network


Recipe = Callable[[Builder, int, int, int], ProbeDraft]  # takes frames, channels, and the side of the square plane


class Family(Struct, frozen=True):
    """A kind of probe. The design takes it at each of its `sizes`, if the release accepts it."""

    name: str
    recipe: Recipe
    options: Options = Options()
    channels: tuple[int, ...] = (32, 128, 384)
    sizes: tuple[str, ...] = ("small", "medium", "large")

    @property
    def bits(self) -> tuple[int, ...]:
        """A family with few sizes keeps them all for 8 bits, which most networks use."""
        return (8, 16) if len(self.sizes) > 2 else (8,)


def tensor_bytes(size: str, device: Device) -> float:
    """Return the bytes of the tensors of a probe of this size.

    Tiny and small tensors fit a block of L2. Medium ones take several blocks and stay in L3, and the rest spill to DDR.
    """
    l2_bytes = device.l2.size_kib * KIB
    l3_bytes = max(device.l3.usable_bytes, l2_bytes)
    shares = {
        "tiny": l2_bytes / 64,
        "small": l2_bytes / 6,
        "medium": min(l3_bytes / 4, 2 * l2_bytes),
        "large": 1.1 * l3_bytes,
        "huge": 2.5 * l3_bytes,
        "frame_2mp": 16 * MIB,  # 32 channels, at half the height and width of 2 megapixels
        "frame_8mp": 64 * MIB,
    }
    return shares[size]


def side_of(elements: float, channels: int) -> int:
    """Return the side of the square planes that hold about so many elements. It can be halved twice."""
    return 4 * max(1, round(sqrt(elements / channels) / 4))


def _repeated(net: Builder, x: str, block: Block) -> str:
    for _ in range(_REPEATS):
        x = block(net, x)
        if sum(tensor.elements for tensor in net.model(x).constants.values()) > _MOST_REPEATED_WEIGHTS:
            break
    return x


def _stem(net: Builder, frames: int, channels: int, side: int) -> str:
    return net.conv(net.input(frames, _THIN_CHANNELS, side, side), channels, act="relu")


def _of_planes(block: Block, net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    x = _repeated(net, _stem(net, frames, channels, side), block)
    return ProbeDraft(net.model(net.conv(x, _THIN_CHANNELS)))


def _of_tokens(block: Block, net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    thin = net.input(frames, side * side, _THIN_CHANNELS)
    x = _repeated(net, net.op("MatMul", thin, net.weights(_THIN_CHANNELS, channels)), block)
    return ProbeDraft(net.model(net.op("MatMul", x, net.weights(channels, _THIN_CHANNELS))))


def _between_pools(block: Block, net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    x = net.max_pool(net.input(frames, channels, side, side), 3, 1)
    return ProbeDraft(net.model(block(net, x)))


def _mixed_precision(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    first = _stem(net, frames, channels, side)
    model = net.model(net.conv(_repeated(net, first, blocks.inverted_residual), _THIN_CHANNELS))
    convolutions = [node.name for node in model.nodes if node.op == "Conv"]
    return ProbeDraft(model, wide_layers=tuple(convolutions[1:-1]))


def _wide_ends(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    """Nearly all the time goes to converting and copying the input and the output."""
    return ProbeDraft(net.model(blocks.depthwise(net, net.input(frames, channels, side, side))))


def _reshaped(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    """The C7x must copy the result of this Reshape, for the Arm to reach it."""
    x = net.op("Flatten", _stem(net, frames, channels, side))
    return ProbeDraft(net.model(x))


def _many_outputs(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    x = net.max_pool(_stem(net, frames, channels, side), 3, 1)
    return ProbeDraft(net.model(*(net.conv(x, _THIN_CHANNELS) for _ in range(8))))


def _classifier(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    return ProbeDraft(net.model(net.classifier(_stem(net, frames, channels, side), 1000)))


def _class_scores(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    """Releases without transformers accept a Softmax only here."""
    return ProbeDraft(net.model(blocks.softmax(net, net.classifier(_stem(net, frames, 16, 8), channels * side))))


def _argmax(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    return ProbeDraft(net.model(net.op("ArgMax", _stem(net, frames, channels, side), axis=1, keepdims=1)))


def _detector(net: Builder, frames: int, channels: int, side: int) -> ProbeDraft:
    """Build YOLOX's heads on a thin trunk."""
    size = side * _STRIDES[0]
    x = net.input(frames, 3, size, size)
    for width in (16, channels):
        x = net.conv(x, width, 3, stride=2, act="relu")
    levels = []
    for stride in _STRIDES:
        x = net.depthwise(x, stride=2)
        parts = tuple(
            net.op("Conv", x, net.weights(width, channels, 1, 1), net.weights(width)) for width in (4, 1, _CLASSES)
        )
        _, _, height, width = net.shape(x)
        levels.append(Level((height, width), float(stride), parts, ((stride, stride),), net.concat(*parts)))
    detector = Detector("YOLOX", (size, size), _CLASSES, tuple(levels))
    return ProbeDraft(net.model(*(level.joined for level in levels)), detector)


def _planes(block: Block) -> Recipe:
    return partial(_of_planes, block)


def _tokens(block: Block) -> Recipe:
    return partial(_of_tokens, block)


_ON_CHIP = ("tiny", "small", "medium")
_TWO_SIZES = ("small", "medium")
_SPILLING = ("large", "huge")
_FEW_WEIGHTS = (32, 64, 128)
_FEATURES = (64, 192, 384)
_DETECTION = Options(meta_arch_type=6, confidence_threshold=0.5)  # what a low threshold costs depends on the picture
_ARM_CONVERTS = Options(data_convert=0)
_NEG_ON_ARM = Options(deny=("Neg",))

_FAMILIES = (
    # The MMA
    Family("pointwise", _planes(blocks.pointwise), sizes=("tiny", "small", "medium", "large")),
    Family("many_channels", _planes(blocks.many_channels), channels=(16, 32), sizes=("tiny",)),
    Family("conv", _planes(blocks.conv_3x3), channels=_FEW_WEIGHTS),
    Family("strided_conv", _planes(blocks.strided), channels=_FEW_WEIGHTS),
    Family("grouped_conv", _planes(blocks.grouped), channels=(64, 128, 384), sizes=_ON_CHIP),
    Family("depthwise", _planes(blocks.depthwise), sizes=("tiny", "small", "medium", "large")),
    Family("depthwise_5x5", _planes(blocks.depthwise_5x5), sizes=_TWO_SIZES),
    Family("strided_depthwise", _planes(blocks.strided_depthwise), sizes=_TWO_SIZES),
    Family("deconvolution", _planes(blocks.deconvolution), channels=(32, 64), sizes=_TWO_SIZES),
    Family("patch_embedding", _planes(blocks.patch_embedding), channels=(32, 64), sizes=_TWO_SIZES),
    Family("linear", _tokens(blocks.linear), channels=_FEATURES, sizes=_ON_CHIP),
    Family("matmul", _tokens(blocks.matmul), channels=(64, 192), sizes=("tiny", "small")),
    # Weights that stream from DDR
    Family("weights", _planes(blocks.pointwise), channels=(768, 1280), sizes=_ON_CHIP),
    Family("classifier", _classifier, channels=(128, 512, 1024), sizes=_TWO_SIZES),
    # The vector unit
    Family("add", _planes(blocks.add)),
    Family("divide", _planes(blocks.divide), sizes=_TWO_SIZES),
    Family("concat", _planes(blocks.concat)),
    Family("slice", _planes(blocks.slices), sizes=_TWO_SIZES),
    Family("batch_norm", _planes(blocks.batch_norm), sizes=_TWO_SIZES),
    Family("pool", _planes(blocks.pool)),
    Family("strided_pool", _planes(blocks.strided_pool), sizes=_TWO_SIZES),
    Family("nearest_resize", _planes(blocks.nearest_resize), sizes=_TWO_SIZES),
    Family("linear_resize", _planes(blocks.linear_resize)),
    Family("sigmoid", _planes(blocks.sigmoid)),
    Family("tanh", _planes(blocks.tanh), sizes=("medium",)),
    Family("silu", _planes(blocks.silu), channels=_FEW_WEIGHTS),
    Family("gelu", _tokens(blocks.gelu), channels=(64, 192), sizes=_TWO_SIZES),
    Family("squeeze_excite", _planes(blocks.squeeze_excite), channels=(32, 128, 384, 1024), sizes=_ON_CHIP),
    Family("transpose", _planes(blocks.transpose)),
    Family("softmax", _tokens(blocks.softmax), channels=(16, 192, 1024)),
    Family("class_scores", _class_scores, sizes=("small",)),
    Family("layer_norm", _tokens(blocks.layer_norm), channels=(64, 192, 768)),
    Family("argmax", _argmax, channels=(16, 32, 128), sizes=_TWO_SIZES),
    Family("detection", _detector, _DETECTION, channels=(64, 128), sizes=_ON_CHIP),
    Family("detection_in_ddr", _detector, _DETECTION, channels=(96,), sizes=("large",)),
    # Blocks of real networks
    Family("residual", _planes(blocks.residual), channels=(64, 128), sizes=("medium", "huge")),
    Family("inverted_residual", _planes(blocks.inverted_residual), channels=_FEW_WEIGHTS, sizes=("small", "large")),
    Family("attention", _tokens(blocks.attention), channels=(64, 192), sizes=("tiny", "small")),
    # Hand-over and the Arm
    Family("wide_ends", _wide_ends, sizes=_ON_CHIP),
    Family("arm_converts", _reshaped, _ARM_CONVERTS, channels=(32, 128), sizes=_TWO_SIZES),
    Family("many_outputs", _many_outputs, channels=(32,), sizes=("tiny",)),
    Family("via_arm", _planes(blocks.via_arm), _NEG_ON_ARM, channels=(32,), sizes=_ON_CHIP),
    Family("arm_nodes", _planes(blocks.arm_nodes), _NEG_ON_ARM, channels=(16,), sizes=("tiny", "small")),
    Family("arm_matmul", _planes(blocks.linear_between_pools), Options(deny=("MatMul",)), (32,), _TWO_SIZES),
    Family("arm_function", _planes(blocks.sigmoid), Options(deny=("Sigmoid",)), (32,), _TWO_SIZES),
    Family("arm_conv", partial(_between_pools, blocks.arm_convolution), Options(deny=("Conv",)), (32, 64), _TWO_SIZES),
    # Modes, and the tensors of a camera's full frame
    Family("full_frame", _planes(blocks.depthwise), channels=(32,), sizes=("frame_2mp", "frame_8mp")),
    Family("mixed_precision", _mixed_precision, channels=_FEW_WEIGHTS, sizes=_TWO_SIZES),
    Family("batch", _planes(blocks.inverted_residual), Options(batch=4), _FEW_WEIGHTS, _ON_CHIP),
    Family("high_res", _planes(blocks.residual), Options(high_res=True), (32, 64), _SPILLING),
)


def families_of(device: Device) -> Iterator[Family]:
    """Yield every family, with those for several cores if the device has them."""
    yield from _FAMILIES
    cores = device.core.count
    for count in sorted({2, cores}) if cores > 1 else ():
        yield Family(f"split_{count}_cores", _planes(blocks.residual), Options(cores=count), (64, 128))
    if cores > 1:
        frame_each = Options(cores=cores, batch=cores)
        yield Family("frame_a_core", _planes(blocks.add), frame_each, (32, 128), ("medium", "large"))
