"""The ways that an export asks for the mean of each plane, and a form of it that every release takes."""

from math import prod

from c7xsim.graph.shapes import Operation
from c7xsim.graph.shapes.arithmetic import reduced_axes
from c7xsim.graph.shapes.windows import window_of
from c7xsim.transforms.patch import Patch

GLOBAL_MEANS = ("GlobalAveragePool", "ReduceMean", "AveragePool")
LARGEST_GLOBAL_PLANE = 1024  # pixels, by TI's tables from 10.0


def averages_large_planes(operation: Operation) -> bool:
    """For a node of GLOBAL_MEANS."""
    shape = operation.shape()
    if len(shape) != 4 or prod(shape[2:]) <= LARGEST_GLOBAL_PLANE:
        return False
    if operation.node.op == "ReduceMean":
        return reduced_axes(operation) == [2, 3]
    if operation.node.op == "AveragePool":
        window = window_of(operation)
        return window.kernel == shape[2:] and not any(window.pads)
    return True


def plane_means(patch: Patch, source: str, factor: float = 1) -> str:
    """`factor` times the mean of each plane. An odd side is padded with zeros, which the last Mul makes up for."""
    height, width = patch.shape(source)[2:]
    while height * width > LARGEST_GLOBAL_PLANE:
        pads = [0, 0, height % 2, width % 2]
        factor *= (height + height % 2) * (width + width % 2) / (height * width)
        source = patch.add("AveragePool", source, kernel_shape=[2, 2], strides=[2, 2], pads=pads, count_include_pad=1)
        height, width = patch.shape(source)[2:]
    mean = patch.add("GlobalAveragePool", source)
    return mean if factor == 1 else patch.add("Mul", mean, factor)
