"""Well-known networks, written with the builder, so that no download is needed."""

from collections.abc import Callable

from msgspec import Struct

from c7xsim.graph.ir import Model
from c7xsim.zoo import deeplab, mobilenet, resnet, yolox


class ZooNetwork(Struct, frozen=True):
    """What a network is for, and how to make it."""

    task: str
    build: Callable[[], Model]


ZOO = {
    "resnet18": ZooNetwork("classification", resnet.resnet18),
    "resnet50": ZooNetwork("classification", resnet.resnet50),
    "mobilenet_v1": ZooNetwork("classification", mobilenet.mobilenet_v1),
    "mobilenet_v2": ZooNetwork("classification", mobilenet.mobilenet_v2),
    "yolox_s_lite": ZooNetwork("detection, up to its heads", yolox.yolox_s_lite),
    "deeplabv3_mobilenet_v2": ZooNetwork("segmentation", deeplab.deeplabv3_mobilenet_v2),
}
