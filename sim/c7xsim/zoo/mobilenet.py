"""MobileNet v1 (Howard et al., 2017) and v2 (Sandler et al., 2018)."""

from c7xsim.graph.builder import Builder
from c7xsim.graph.ir import Model

# Channels, blocks, and the first block's stride.
_V1_STAGES = ((64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2))
_V2_STAGES = ((24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))


def mobilenet_v1() -> Model:
    """At 224x224, with 1,000 classes and a Softmax."""
    net = Builder("mobilenet_v1")
    x = net.conv(net.input(1, 3, 224, 224), 32, 3, 2, act="relu")
    for channels, blocks, stride in _V1_STAGES:
        for block in range(blocks):
            x = net.depthwise(x, stride=stride if block == 0 else 1, act="relu")
            x = net.conv(x, channels, act="relu")
    return net.model(net.op("Softmax", net.classifier(x, 1000), axis=1))


def mobilenet_v2() -> Model:
    """At 224x224, with 1,000 classes."""
    net = Builder("mobilenet_v2")
    features, _ = v2_backbone(net, net.input(1, 3, 224, 224), output_stride=32)
    return net.model(net.classifier(net.conv(features, 1280, act="relu6"), 1000))


def v2_backbone(net: Builder, image: str, output_stride: int) -> tuple[str, list[str]]:
    """The last features, and each block's depthwise output. Strides past `output_stride` become dilation."""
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
