"""Well-known networks, written with the builder, so that no download is needed."""

from collections.abc import Callable

from msgspec import Struct

from c7xsim.graph.builder import Builder
from c7xsim.graph.ir import Model

# Channels, blocks, and the first block's stride.
_V1_STAGES = ((64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2))
_V2_STAGES = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))
_COCO_CLASSES = 80


def resnet18() -> Model:
    """Build ResNet-18 (He et al., 2015) at 224x224."""
    return _resnet("resnet18", (2, 2, 2, 2), _basic)


def resnet50() -> Model:
    """Build ResNet-50 (He et al., 2015) at 224x224, with each block's stride on its 3x3 convolution."""
    return _resnet("resnet50", (3, 4, 6, 3), _bottleneck)


def _basic(net: Builder, x: str, width: int, stride: int) -> str:
    return net.conv(net.conv(x, width, 3, stride, act="relu"), width, 3)


def _bottleneck(net: Builder, x: str, width: int, stride: int) -> str:
    x = net.conv(x, width, act="relu")
    x = net.conv(x, width, 3, stride, act="relu")
    return net.conv(x, 4 * width)


def _resnet(name: str, depths: tuple[int, ...], branch: Callable[[Builder, str, int, int], str]) -> Model:
    net = Builder(name)
    x = net.max_pool(net.conv(net.input(1, 3, 224, 224), 64, 7, 2, act="relu"), 3, 2)
    for stage, depth in enumerate(depths):
        for block in range(depth):
            stride = 2 if stage > 0 and block == 0 else 1
            y = branch(net, x, 64 * 2**stage, stride)
            if net.shape(x) != net.shape(y):
                x = net.conv(x, net.channels(y), 1, stride)
            x = net.op("Relu", net.op("Add", y, x))
    return net.model(net.classifier(x, 1000))


def mobilenet_v1() -> Model:
    """Build MobileNet v1 (Howard et al., 2017) at 224x224, with 1,000 classes and a Softmax."""
    net = Builder("mobilenet_v1")
    x = net.conv(net.input(1, 3, 224, 224), 32, 3, 2, act="relu")
    for channels, blocks, stride in _V1_STAGES:
        for block in range(blocks):
            x = net.depthwise(x, stride=stride if block == 0 else 1, act="relu")
            x = net.conv(x, channels, act="relu")
    return net.model(net.op("Softmax", net.classifier(x, 1000), axis=1))


def mobilenet_v2() -> Model:
    """Build MobileNet v2 (Sandler et al., 2018) at 224x224, with 1,000 classes."""
    net = Builder("mobilenet_v2")
    features, _ = _v2_backbone(net, net.input(1, 3, 224, 224), output_stride=32)
    return net.model(net.classifier(net.conv(features, 1280, act="relu6"), 1000))


def _v2_backbone(net: Builder, image: str, output_stride: int) -> tuple[str, list[str]]:
    """Return the last features, and each block's depthwise output. Strides past `output_stride` become dilation."""
    x = net.conv(image, 32, 3, 2, act="relu6")
    x = net.conv(net.depthwise(x, act="relu6"), 16)
    total_stride = 2
    dilation = 1
    filtered = []
    for channels, blocks, first_stride in _V2_STAGES:
        for block in range(blocks):
            wanted = first_stride if block == 0 else 1
            stride = wanted if total_stride * wanted <= output_stride else 1
            expanded = net.conv(x, 6 * net.channels(x), act="relu6")
            filtered.append(net.depthwise(expanded, 3, stride, dilation, act="relu6"))
            projected = net.conv(filtered[-1], channels)
            x = projected if block == 0 else net.op("Add", x, projected)
            total_stride *= stride
            dilation *= wanted // stride
    return x, filtered


def deeplabv3_mobilenet_v2() -> Model:
    """Build DeepLab v3+ (Chen et al., 2018) on MobileNet v2 at 512x512, giving each pixel one of 32 classes."""
    net = Builder("deeplabv3_mobilenet_v2")
    features, filtered = _v2_backbone(net, net.input(1, 3, 512, 512), output_stride=16)
    pooled = net.conv(net.op("GlobalAveragePool", features), 256, act="relu")
    context = net.upsample(pooled, 32, "linear")
    x = net.concat(context, net.conv(features, 256, act="relu"))
    x = net.upsample(net.conv(x, 256, act="relu"), 4, "linear")
    x = net.concat(x, net.conv(filtered[1], 48, act="relu"))
    for _ in range(2):
        x = net.conv(net.depthwise(x, act="relu"), 256, act="relu")
    scores = net.upsample(net.conv(x, 32), 4, "linear")
    return net.model(net.op("ArgMax", scores, axis=1))


def yolox_s_lite() -> Model:
    """Build YOLOX-s (Ge et al., 2021) at 640x640, with one output for each feature map.

    This is its "lite" form, which has ReLU, a convolutional stem and 3x3 pools.
    """
    net = Builder("yolox_s_lite")
    x = net.conv(net.input(1, 3, 640, 640), 12, 3, 2)
    x = _conv_relu(net, x, 32, 3)
    x = _csp(net, _conv_relu(net, x, 64, 3, 2), 64, 1, residual=True)
    fine = _csp(net, _conv_relu(net, x, 128, 3, 2), 128, 3, residual=True)
    middle = _csp(net, _conv_relu(net, fine, 256, 3, 2), 256, 3, residual=True)
    coarse = _csp(net, _pyramid_pool(net, _conv_relu(net, middle, 512, 3, 2)), 512)

    # The neck goes from the coarse level to the fine one, and back.
    coarse = _conv_relu(net, coarse, 256)
    middle = _csp(net, net.concat(net.upsample(coarse, 2), middle), 256)
    middle = _conv_relu(net, middle, 128)
    fine = _csp(net, net.concat(net.upsample(middle, 2), fine), 128)
    middle = _csp(net, net.concat(_conv_relu(net, fine, 128, 3, 2), middle), 256)
    coarse = _csp(net, net.concat(_conv_relu(net, middle, 256, 3, 2), coarse), 512)
    return net.model(*(_yolox_head(net, level) for level in (fine, middle, coarse)))


def _conv_relu(net: Builder, x: str, channels: int, kernel: int = 1, stride: int = 1) -> str:
    return net.conv(x, channels, kernel, stride, act="relu")


def _csp(net: Builder, x: str, channels: int, blocks: int = 1, residual: bool = False) -> str:
    half = channels // 2
    main = _conv_relu(net, x, half)
    for _ in range(blocks):
        y = _conv_relu(net, _conv_relu(net, main, half), half, 3)
        main = net.op("Add", main, y) if residual else y
    return _conv_relu(net, net.concat(main, _conv_relu(net, x, half)), channels)


def _pyramid_pool(net: Builder, x: str) -> str:
    levels = [_conv_relu(net, x, net.channels(x) // 2)]
    for _ in range(3):
        levels.append(net.max_pool(net.max_pool(levels[-1], 3, 1), 3, 1))
    return _conv_relu(net, net.concat(*levels), net.channels(x))


def _yolox_head(net: Builder, x: str) -> str:
    stem = _conv_relu(net, x, 128)
    classes = _conv_relu(net, _conv_relu(net, stem, 128, 3), 128, 3)
    boxes = _conv_relu(net, _conv_relu(net, stem, 128, 3), 128, 3)
    return net.concat(net.conv(boxes, 4), net.conv(boxes, 1), net.conv(classes, _COCO_CLASSES))


class ZooNetwork(Struct, frozen=True):
    """A built-in network's task, and the function that builds it."""

    task: str
    build: Callable[[], Model]


ZOO = {
    "resnet18": ZooNetwork("classification", resnet18),
    "resnet50": ZooNetwork("classification", resnet50),
    "mobilenet_v1": ZooNetwork("classification", mobilenet_v1),
    "mobilenet_v2": ZooNetwork("classification", mobilenet_v2),
    "yolox_s_lite": ZooNetwork("detection, up to its heads", yolox_s_lite),
    "deeplabv3_mobilenet_v2": ZooNetwork("segmentation", deeplabv3_mobilenet_v2),
}
