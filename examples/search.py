"""An architecture search: the largest of a family of networks that keeps to a latency budget.

Run it as: python examples/search.py
Each candidate is built in memory and has no weights. Its MACs stand in for the accuracy that training would give.
"""

from itertools import product

from onnx import ModelProto, TensorProto, helper

import c7xsim

DEVICE = "am62a"
BUDGET_MS = 6.0
STAGES = 5


def candidate(width: int, depth: int, side: int) -> ModelProto:
    """Stages of `depth` 3x3 convolutions. Each stage halves the plane and adds `width` channels."""
    nodes = []
    weights = []
    tensor = "image"
    in_channels = 3
    for stage, block in product(range(STAGES), range(depth)):
        name = f"stage{stage}.{block}"
        channels = width * (stage + 1)
        stride = 2 if block == 0 else 1
        weights.append(TensorProto(name=f"{name}.w", data_type=TensorProto.FLOAT, dims=[channels, in_channels, 3, 3]))
        nodes.append(helper.make_node("Conv", [tensor, f"{name}.w"], [name], name, strides=[stride] * 2, pads=[1] * 4))
        tensor = f"{name}.relu"
        nodes.append(helper.make_node("Relu", [name], [tensor], tensor))
        in_channels = channels
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 3, side, side])
    features = helper.make_tensor_value_info(tensor, TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "candidate", [image], [features], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)


def main() -> None:
    within_budget = {}
    for settings in product((24, 32, 48, 64), (1, 2, 3, 4), (160, 224, 288)):
        result = c7xsim.simulate(candidate(*settings), device=DEVICE)
        # The slow end of the range, so that a board is likely to keep to the budget too.
        if result.verdict == "runs" and result.latency_range_ms[1] <= BUDGET_MS:
            within_budget[settings] = result
    best = sorted(within_budget, key=lambda settings: -within_budget[settings].macs)
    for width, depth, side in best[:3]:
        result = within_budget[width, depth, side]
        figures = f"{result.macs / 1e9:.2f} GMAC in {result.latency_ms.invoke:.2f} ms"
        print(f"width {width}, depth {depth}, {side}x{side}: {figures}")


if __name__ == "__main__":
    main()
