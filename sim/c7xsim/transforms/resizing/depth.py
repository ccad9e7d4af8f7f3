"""DepthToSpace as ONNX defines it: a Transpose of six axes. The mode says how the channels count through a block."""

from c7xsim.graph.ir import Shape

OPSET_WITH_CRD = 11
DEPTH_TO_SPACE_ORDERS = {"DCR": [0, 3, 4, 1, 5, 2], "CRD": [0, 1, 4, 2, 5, 3]}


def divided_channels(shape: Shape, block: int, mode: str) -> Shape:
    """The six axes that the input is reshaped to."""
    batch, depth, height, width = shape
    channels = depth // block**2
    if mode == "DCR":
        return (batch, block, block, channels, height, width)
    return (batch, channels, block, block, height, width)
