"""Write a network in Python. The zoo and the tests use this."""

from collections import Counter
from typing import Any

from c7xsim.graph.ir import Input, Model, Node, Shape, Tensor, constant_of
from c7xsim.graph.operators import outputs_of
from c7xsim.graph.shapes import Operation


class Builder:
    """Each method adds nodes and returns the name of the resulting tensor."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._nodes: list[Node] = []
        self._inputs: list[Input] = []
        self._tensors: dict[str, Tensor] = {}
        self._uses: Counter[str] = Counter()

    def input(self, *shape: int, name: str = "input") -> str:
        self._inputs.append(Input(name, shape))
        self._tensors[name] = Tensor(shape)
        return name

    def weights(self, *shape: int) -> str:
        name = self._fresh("weights")
        self._tensors[name] = Tensor(shape, constant=True)
        return name

    def scalar(self, value: float) -> str:
        import numpy as np

        name = self._fresh("scalar")
        self._tensors[name] = constant_of(np.array(value, np.float32))
        return name

    def op(self, op: str, *inputs: str, **attrs: Any) -> str:
        name = self._fresh(op.lower())
        node = Node(name, op, inputs, (name,), attrs, sources=(name,))
        operands = [self._tensors[tensor] for tensor in inputs]
        self._tensors[name] = outputs_of(Operation(node, operands))[0]
        self._nodes.append(node)
        return name

    def conv(
        self, x: str, channels: int, kernel: int = 1, stride: int = 1, groups: int = 1, dilation: int = 1, act: str = ""
    ) -> str:
        """Add a convolution, padded to keep the size at stride 1, and then `act`: "", "relu" or "relu6"."""
        weights = self.weights(channels, self.channels(x) // groups, kernel, kernel)
        pads = [dilation * (kernel // 2)] * 4
        y = self.op("Conv", x, weights, strides=[stride] * 2, dilations=[dilation] * 2, pads=pads, group=groups)
        if act == "relu6":
            return self.op("Clip", y, min=0.0, max=6.0)
        if act == "relu":
            return self.op("Relu", y)
        return y

    def depthwise(self, x: str, kernel: int = 3, stride: int = 1, dilation: int = 1, act: str = "") -> str:
        return self.conv(x, self.channels(x), kernel, stride, self.channels(x), dilation, act)

    def max_pool(self, x: str, kernel: int, stride: int) -> str:
        return self.op("MaxPool", x, kernel_shape=[kernel] * 2, strides=[stride] * 2, pads=[kernel // 2] * 4)

    def upsample(self, x: str, scale: int, mode: str = "nearest") -> str:
        sampling = "asymmetric" if mode == "nearest" else "half_pixel"
        scales = [1, 1, scale, scale]
        return self.op(
            "Resize", x, scales=scales, mode=mode, coordinate_transformation_mode=sampling, nearest_mode="floor"
        )

    def concat(self, *parts: str) -> str:
        return self.op("Concat", *parts, axis=1)

    def classifier(self, x: str, classes: int) -> str:
        flat = self.op("Flatten", self.op("GlobalAveragePool", x))
        return self.op("Gemm", flat, self.weights(classes, self.channels(x)), transB=1)

    def shape(self, x: str) -> Shape:
        return self._tensors[x].shape

    def channels(self, x: str) -> int:
        return self.shape(x)[1]

    def model(self, *outputs: str) -> Model:
        constants = {name: tensor for name, tensor in self._tensors.items() if tensor.constant}
        return Model(self._name, "onnx", tuple(self._nodes), tuple(self._inputs), outputs, constants)

    def _fresh(self, stem: str) -> str:
        self._uses[stem] += 1
        return f"{stem}_{self._uses[stem]}"
