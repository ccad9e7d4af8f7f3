"""Well-known networks, written with the builder, so that no download is needed."""

from collections.abc import Callable
from typing import NamedTuple

from c7xsim.graph.ir import Model
from c7xsim.zoo import deeplab, mobilenet, resnet, yolox


class Entry(NamedTuple):
    task: str
    build: Callable[[], Model]


ZOO = {
    "resnet18": Entry("classification", resnet.resnet18),
    "resnet50": Entry("classification", resnet.resnet50),
    "mobilenet_v1": Entry("classification", mobilenet.mobilenet_v1),
    "mobilenet_v2": Entry("classification", mobilenet.mobilenet_v2),
    "yolox_s_lite": Entry("detection, up to its heads", yolox.yolox_s_lite),
    "deeplabv3_mobilenet_v2": Entry("segmentation", deeplab.deeplabv3_mobilenet_v2),
}
