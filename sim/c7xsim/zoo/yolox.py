"""YOLOX-s (Ge et al., 2021) in its "lite" form: ReLU, a convolutional stem and 3x3 pools."""

from c7xsim.graph.builder import Builder
from c7xsim.graph.ir import Model

_CLASSES = 80


def yolox_s_lite() -> Model:
    """At 640x640, with one output for each level."""
    net = Builder("yolox_s_lite")
    x = net.conv(net.input(1, 3, 640, 640), 12, 3, 2)
    x = _conv(net, x, 32, 3)
    x = _csp(net, _conv(net, x, 64, 3, 2), 64, 1, residual=True)
    fine = _csp(net, _conv(net, x, 128, 3, 2), 128, 3, residual=True)
    middle = _csp(net, _conv(net, fine, 256, 3, 2), 256, 3, residual=True)
    coarse = _csp(net, _pyramid_pool(net, _conv(net, middle, 512, 3, 2)), 512)

    # The neck goes from the coarse level to the fine one, and back.
    coarse = _conv(net, coarse, 256)
    middle = _csp(net, net.concat(net.upsample(coarse, 2), middle), 256)
    middle = _conv(net, middle, 128)
    fine = _csp(net, net.concat(net.upsample(middle, 2), fine), 128)
    middle = _csp(net, net.concat(_conv(net, fine, 128, 3, 2), middle), 256)
    coarse = _csp(net, net.concat(_conv(net, middle, 256, 3, 2), coarse), 512)
    return net.model(*(_head(net, level) for level in (fine, middle, coarse)))


def _conv(net: Builder, x: str, channels: int, kernel: int = 1, stride: int = 1) -> str:
    return net.conv(x, channels, kernel, stride, act="relu")


def _csp(net: Builder, x: str, channels: int, blocks: int = 1, residual: bool = False) -> str:
    half = channels // 2
    main = _conv(net, x, half)
    for _ in range(blocks):
        y = _conv(net, _conv(net, main, half), half, 3)
        main = net.op("Add", main, y) if residual else y
    return _conv(net, net.concat(main, _conv(net, x, half)), channels)


def _pyramid_pool(net: Builder, x: str) -> str:
    levels = [_conv(net, x, net.channels(x) // 2)]
    for _ in range(3):
        levels.append(net.max_pool(net.max_pool(levels[-1], 3, 1), 3, 1))
    return _conv(net, net.concat(*levels), net.channels(x))


def _head(net: Builder, x: str) -> str:
    stem = _conv(net, x, 128)
    classes = _conv(net, _conv(net, stem, 128, 3), 128, 3)
    boxes = _conv(net, _conv(net, stem, 128, 3), 128, 3)
    return net.concat(net.conv(boxes, 4), net.conv(boxes, 1), net.conv(classes, _CLASSES))
