"""DeepLab v3+ (Chen et al., 2018) on MobileNet v2, with 32 classes."""

from c7xsim.graph.builder import Builder
from c7xsim.graph.ir import Model
from c7xsim.zoo.mobilenet import v2_backbone


def deeplabv3_mobilenet_v2() -> Model:
    """At 512x512, ending in each pixel's class."""
    net = Builder("deeplabv3_mobilenet_v2")
    features, filtered = v2_backbone(net, net.input(1, 3, 512, 512), output_stride=16)
    pooled = net.conv(net.op("GlobalAveragePool", features), 256, act="relu")
    context = net.upsample(pooled, 32, "linear")
    x = net.concat(context, net.conv(features, 256, act="relu"))
    x = net.upsample(net.conv(x, 256, act="relu"), 4, "linear")
    x = net.concat(x, net.conv(filtered[1], 48, act="relu"))
    for _ in range(2):
        x = net.conv(net.depthwise(x, act="relu"), 256, act="relu")
    scores = net.upsample(net.conv(x, 32), 4, "linear")
    return net.model(net.op("ArgMax", scores, axis=1))
