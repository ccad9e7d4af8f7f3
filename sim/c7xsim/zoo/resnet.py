"""ResNets (He et al., 2015), with the stride on the 3x3 convolution."""

from collections.abc import Callable

from c7xsim.graph.builder import Builder
from c7xsim.graph.ir import Model


def resnet18() -> Model:
    """Of basic blocks, at 224x224."""
    return _resnet("resnet18", (2, 2, 2, 2), _basic)


def resnet50() -> Model:
    """Of bottleneck blocks, at 224x224."""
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
