"""Each limit of TIDL, from both sides: a form just within it, one just past it, and what each release makes of that.

The releases are written from TI's tables and users' reports, not read from the rules.
"""

from dataclasses import dataclass

import numpy as np

from rule_forms import (
    IMAGE,
    TRANSPOSED,
    Form,
    box_head,
    conv,
    cut,
    deconv,
    depthwise,
    op,
    pool,
    resize,
    values,
    weights,
    written_out_layer_norm,
)


@dataclass(frozen=True)
class Case:
    rule: str
    within: Form
    past: Form
    refused: str = ""
    slow: str = ""
    unsafe: str = ""


def on(chip, form):
    return form.but(chip=chip)


def wide(form):
    return form.but(bits=16)


def old(form):
    return form.but(opset=11)


ALL = "8.0-"
ROW, ROWS, LINE = (1, 32), (4, 32), (1, 8, 64)
FIVE_AXES, FOUR_OF_FIVE = (2, 2, 4, 8, 8), (1, 2, 4, 8, 8)
PLANE, GRID = (1, 1, 12, 16), weights(1, 8, 8, 2)
RELU, TF_RELU = op("Relu"), op("Relu").tflite("RELU")
ADD_TWO, SUB_TWO = op("Add", IMAGE, IMAGE), op("Sub", IMAGE, IMAGE)
SUB_SCALAR = op("Sub", IMAGE, values(0.5))
SOFTMAX_ROW = op("Softmax", ROW, axis=1)
SOFTMAX_W, SOFTMAX_H, SOFTMAX_C = (op("Softmax", axis=axis) for axis in (3, 2, 1))
SHUFFLE_PIXELS = op("DepthToSpace", blocksize=2)
FC = op("Gemm", ROW, weights(32, 16), weights(16))
MATMUL, MATMUL_TWO = op("MatMul", IMAGE, weights(16, 4)), op("MatMul", IMAGE, TRANSPOSED)
PAIR_OF_INDICES, ZEROS = values([0, 2]), values(np.zeros((4, 4)))
TO_ODD_SIZE = resize(sizes=[1, 8, 31, 31])


def scatter_nd(base=ZEROS, **attrs):
    return op("ScatterND", base, values([[0], [1]]), (2, 4), **attrs)


def scatter_elements(updates=(1, 1, 4, 4), axis=3, **attrs):
    return op("ScatterElements", weights(*updates[:2], 16, 16), weights(*updates), updates, axis=axis, **attrs)


def top_k(axis, **attrs):
    return op("TopK", IMAGE, values([2]), axis=axis, **attrs).but(outputs=2)


def pad(pads=(0, 0, 1, 1, 0, 0, 1, 1), **attrs):
    return op("Pad", pads=list(pads), **attrs)


OPERATORS = (
    Case("operator-unsupported", RELU, op("Erf"), refused=ALL),
    Case("operator-unsupported", op("GlobalMaxPool").caffe("Pooling"), op("GlobalMaxPool"), refused=ALL),
    Case(
        "operator-unsupported",
        op("Relu", op("Cast", to="int32")),
        op("Relu", op("Cast", RELU, to="int32")),
        refused=ALL,
    ),
    Case("operator-unsupported", op("Clip").tflite("RELU6"), op("HardSwish").tflite("HARD_SWISH"), refused=ALL),
    Case("operator-unsupported", TF_RELU, MATMUL_TWO.tflite("BATCH_MATMUL"), refused=ALL),
    Case("operator-unsupported", TF_RELU, op("Max", IMAGE, IMAGE).tflite("MAXIMUM"), refused=ALL),
    Case("operator-unsupported", op("Clip").tflite("MINIMUM"), op("Min", IMAGE, IMAGE).tflite("MINIMUM"), refused=ALL),
    Case(
        "operator-unsupported",
        op("ReduceMean", axes=[2, 3]).tflite("MEAN"),
        op("ReduceMean", axes=[1]).tflite("MEAN"),
        refused=ALL,
    ),
    Case("operator-unsupported", deconv(2), deconv(2).tflite("TRANSPOSE_CONV"), refused="11.0-11.1"),
    Case("operator-too-new", RELU, scatter_nd(), refused="-8.4"),
    Case("operator-too-new", op("Sigmoid"), op("Tanh"), refused="-8.5"),
    Case("operator-too-new", FC, MATMUL, refused="-9.0"),
    Case("operator-too-new", op("Mul", IMAGE, values(2.0)), op("Div", IMAGE, values(2.0)), refused="-9.2"),
    Case("operator-too-new", ADD_TWO, SUB_TWO, refused="-9.2"),
    Case("operator-too-new", ADD_TWO, SUB_SCALAR, refused="-8.6"),
    Case("operator-too-new", op("Squeeze", (1, 8, 1, 1)), op("Squeeze"), refused="-9.2"),
    Case("operator-too-new", op("Max", IMAGE, IMAGE).caffe("Eltwise"), op("Max", IMAGE, IMAGE), refused="-10.0"),
    Case("operator-too-new", RELU, op("Neg"), refused="-10.1"),
    Case("operator-too-new", op("ReduceMean", axes=[2, 3]), op("ReduceMean", axes=[1]), refused="-11.1"),
    Case("operator-too-new", RELU, op("Ceil"), refused="-11.1"),
    Case("operator-too-new", TF_RELU, op("Tanh").tflite("TANH"), refused="-8.5"),
    Case("operator-too-new", cut([1]), cut([1]).tflite("STRIDED_SLICE"), refused="-9.2"),
    Case(
        "operator-too-new",
        op("Squeeze", (1, 1, 1, 8)).tflite("SQUEEZE"),
        op("Squeeze").tflite("SQUEEZE"),
        refused="-9.2",
    ),
    Case("operator-too-new", TF_RELU, op("SpaceToDepth", blocksize=2).tflite("SPACE_TO_DEPTH"), refused="-10.1"),
    Case("operator-from-patch", op("Floor"), op("Ceil"), slow="11.2"),
    Case("tensor-rank", RELU, op("Relu", FOUR_OF_FIVE), refused="-9.0"),
    Case("tensor-rank", op("Relu", (2,) * 4), op("Relu", (2,) * 6), refused="-9.0"),
    Case("tensor-rank", op("Relu", (2,) * 4), op("Relu", (2,) * 7), refused=ALL),
    Case(
        "tensor-rank",
        op("MatMul", FOUR_OF_FIVE, weights(8, 4)),
        op("MatMul", FIVE_AXES, weights(8, 4)),
        refused="10.0-",
    ),
    Case("tensor-rank", op("Flatten", (2, 4, 8, 8)), op("Flatten", FIVE_AXES), refused="-9.0 10.0-10.1"),
    Case("tensor-rank", op("ReduceMax", FOUR_OF_FIVE, axes=[3]), op("ReduceMax", FIVE_AXES, axes=[3]), refused="11.2"),
    Case("tensor-rank", op("Unsqueeze", axes=[0, 1]), op("Unsqueeze", axes=[0, 1, 2]), refused="11.0-"),
    Case("window-rank", conv((1, 3)), op("Conv", LINE, weights(8, 8, 3)), refused=ALL),
    Case("window-rank", pool(2), op("MaxPool", FOUR_OF_FIVE, kernel_shape=[2, 2, 2]), refused=ALL),
    Case("window-rank", op("GlobalAveragePool"), op("GlobalAveragePool", LINE), refused="-11.1"),
    Case("window-rank", op("GlobalAveragePool"), op("GlobalAveragePool", FOUR_OF_FIVE), refused=ALL),
)
CONVOLUTIONS = (
    Case("conv-weights", conv(3), op("Conv", IMAGE, (8, 8, 3, 3)), refused=ALL),
    Case("conv-kernel", conv(7), conv(9), slow="-9.2"),
    Case("conv-kernel", conv((1, 5)), conv((3, 5)), slow="-9.2"),
    Case("conv-stride-2", conv(7, 2), conv(9, 2), refused=ALL),
    Case("conv-stride-3", conv(3, 2), conv(3, 3), slow="-9.2"),
    Case("conv-stride-3", on("am62a", conv(3, 2)), on("am62a", conv(3, 3)), slow="-9.2", refused="10.0-"),
    Case("conv-stride-3", on("am67a", conv(3, 2)), on("am67a", conv(3, 3)), slow="-9.2", refused="11.0-"),
    Case("conv-stride-4", conv(11, 4), conv(7, 4), refused=ALL),
    Case("conv-stride-4", conv(5, 3), conv(5, 4), refused=ALL),
    Case("conv-stride-4", conv(8, 8), conv(9, 8), refused=ALL),
    Case("conv-even-kernel", conv(5, 2), conv(6, 2), refused="-9.2", slow="10.0-"),
    Case("conv-even-kernel", conv(2, 2), conv(2, 1), slow="10.0-"),
    Case("conv-patch", conv(1), conv(2, 2), refused="-9.0", slow="9.1"),
    Case("conv-patch", conv(3, 2), conv(4, 4), refused="-9.0", slow="9.1"),
    Case("conv-unequal-strides", conv(3, 2), conv(3, (2, 1)), refused="-9.0 10.0-"),
    Case("conv-dilation", conv(3, 2), conv(3, 2, dilations=[1, 2]), refused="-9.2"),
    Case("conv-dilation", conv(3, dilations=[2, 2]), conv(3, 2, dilations=[2, 2]), refused="-9.2"),
    Case("conv-padding", conv(3, pads=[17, 16, 17, 16]), conv(3, pads=[0, 0, 0, 17]), refused="10.0-11.1"),
    Case(
        "conv-padding", on("am67a", conv(3, pads=[16] * 4)), on("am67a", conv(3, pads=[0, 17, 0, 0])), refused="10.0-"
    ),
    Case(
        "deform-kernel",
        op("DeformConv", IMAGE, weights(8, 8, 3, 3)),
        op("DeformConv", IMAGE, weights(8, 8, 5, 5)),
        refused="11.0-",
    ),
    Case("depthwise-kernel", depthwise(7), depthwise(9), slow="-9.2", refused="10.0-"),
    Case("depthwise-kernel", depthwise(3, 2), depthwise(5, 2), slow="-9.2"),
    Case("depthwise-kernel", depthwise(3, 2), depthwise(3, 3), slow="-9.2", refused="10.0-"),
    Case("depthwise-kernel", conv(1, 2, groups=4), depthwise(1, 2), slow="-9.2", refused="11.0-"),
    Case("depthwise-kernel", depthwise(3), depthwise(1, 2).tflite("DEPTHWISE_CONV_2D"), slow="-9.2", refused="10.0-"),
    Case("depthwise-kernel", depthwise((1, 3), channels=16), depthwise((1, 3)), slow="-9.2", refused="10.0-11.1"),
    Case(
        "depthwise-multiplier",
        depthwise(3).tflite("DEPTHWISE_CONV_2D"),
        depthwise(3, channels=16).tflite("DEPTHWISE_CONV_2D"),
        refused="-9.2",
    ),
    Case(
        "depthwise-multiplier",
        op("Conv", PLANE, weights(8, 1, 3, 3)).tflite("DEPTHWISE_CONV_2D"),
        depthwise(3, channels=16).tflite("DEPTHWISE_CONV_2D"),
        refused="-9.2",
    ),
    Case("deconv-stride", deconv(2), deconv(4, 4), refused=ALL),
    Case("deconv-size", deconv(4, pads=[1] * 4), deconv(4), refused="-8.5", unsafe="11.0-"),
    Case("deconv-kernel", deconv(4), deconv(3), slow="-9.2", refused="11.0-11.1"),
    Case("deconv-kernel", deconv(2), deconv(8), refused="10.0-"),
    Case("deconv-groups", deconv(2), deconv(2, groups=2), refused="11.0-11.1"),
    Case("deconv-dilation", deconv(2), deconv(2, dilations=[2, 2]), refused="11.2"),
    Case("deconv-16-bit", on("am62a", deconv(2)), on("am62a", wide(deconv(2))), refused="9.0-"),
    Case("deconv-16-bit", wide(deconv(2)), on("am67a", wide(deconv(2))), refused="9.0-"),
    Case("deconv-slow", resize(), deconv(2), slow=ALL),
)
SAMPLING = (
    Case("pool-kernel", pool(3), pool(4), slow="-8.5", refused="8.6-"),
    Case("pool-kernel", pool(3, 2), pool(5), refused=ALL),
    Case("pool-kernel", on("am68a", pool(3)), on("am68a", pool(5)), refused="-11.1"),
    Case(
        "pool-kernel",
        on("am68a", pool((12, 16), kind="AveragePool")),
        on("am68a", pool(5, kind="AveragePool")),
        refused=ALL,
    ),
    Case("pool-shape", pool(2, 2), pool((2, 1), (2, 1)), refused="-9.1"),
    Case("pool-shape", pool(3, 2), pool((1, 3), (1, 2)), refused="-9.1"),
    Case("pool-shape", pool(1, 2), pool(1, (2, 1)), refused="-9.1"),
    Case("pool-shape", pool(3), pool((1, 3)), refused=ALL),
    Case("pool-shape", pool(3), pool((3, 1)), refused=ALL),
    Case("pool-shape", pool(2, 2, "AveragePool"), pool((2, 1), (2, 1), "AveragePool"), refused=ALL),
    Case("pool-shape", pool(3, 2), pool(3, 3), slow="-9.2", refused="10.0-"),
    Case("pool-shape", pool(1, 2), pool(1, 2, "AveragePool"), refused="-8.5"),
    Case("pool-shape", pool(2, 2), pool(2), slow="11.2"),
    Case("pool-options", pool(3), pool(3, dilations=[2, 2]), refused="11.0-"),
    Case("pool-options", pool(3, storage_order=0), pool(3, storage_order=1), refused="11.0-"),
    Case("pool-indices", pool(2, 2), pool(2, 2).but(outputs=2), refused=ALL),
    Case(
        "global-pool-plane",
        op("GlobalAveragePool", (1, 8, 32, 32)),
        op("GlobalAveragePool", (1, 8, 25, 41)),
        slow="10.0-11.1",
        refused="11.2",
    ),
    Case("resize-opset", resize().but(opset=12), resize(), refused="-9.0"),
    Case("resize-mode", resize(mode="nearest"), resize(mode="cubic"), refused=ALL),
    Case("resize-mode", resize(antialias=0), resize(antialias=1), refused=ALL),
    Case("resize-mode", resize(), op("Resize", scales=[1, 2, 2, 2]), refused=ALL),
    Case(
        "resize-mode",
        resize(sizes=[1, 8, 24, 32]),
        resize(sizes=[24, 32], axes=[2, 3], keep_aspect_ratio_policy="not_larger"),
        refused="10.0-",
    ),
    Case("resize-mode", resize(exclude_outside=0), resize(exclude_outside=1), refused="11.0-"),
    Case("resize-scale", resize((8, 8)), resize((3, 3)), refused=ALL),
    Case("resize-scale", resize((1, 1)), resize((0.5, 0.5)), refused=ALL),
    Case("resize-scale", resize(sizes=[1, 8, 24, 32]), TO_ODD_SIZE, refused="-9.1 11.0-", unsafe="9.2-10.1"),
    Case(
        "resize-scale",
        resize().tflite("RESIZE_BILINEAR"),
        TO_ODD_SIZE.tflite("RESIZE_BILINEAR"),
        refused="-9.1",
        unsafe="9.2-",
    ),
    Case("resize-unequal", resize((4, 4)), resize((2, 4)), refused="-9.0 11.0-", slow="9.1-10.1"),
    Case(
        "resize-unequal",
        resize().tflite("RESIZE_BILINEAR"),
        resize((2, 4)).tflite("RESIZE_BILINEAR"),
        refused="-9.0",
        slow="9.1-",
    ),
    Case("resize-sampling", resize(), resize(coordinate_transformation_mode="align_corners"), refused="11.0-"),
    Case(
        "resize-sampling",
        resize(mode="nearest", nearest_mode="round_prefer_ceil"),
        resize(mode="nearest"),
        refused="11.0-",
    ),
    Case(
        "resize-sampling",
        resize(mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor"),
        resize(coordinate_transformation_mode="asymmetric"),
        refused="11.0-",
    ),
    Case(
        "resize-sampling",
        resize(coordinate_transformation_mode="asymmetric").but(file_op="Upsample"),
        resize(coordinate_transformation_mode="asymmetric"),
        refused="11.0-",
    ),
)
ARITHMETIC = (
    Case(
        "eltwise-inputs", ADD_TWO, op("Add", IMAGE, IMAGE, IMAGE).caffe("Eltwise"), refused="-8.5 10.0-", slow="8.6-9.2"
    ),
    Case("eltwise-broadcast", op("Mul", IMAGE, (1, 8, 1, 1)), op("Mul", IMAGE, PLANE), refused="-9.1"),
    Case("eltwise-broadcast", op("Add", ROW, weights(32)), op("Add", IMAGE, (1, 8, 12, 1)), refused="-10.1"),
    Case(
        "eltwise-broadcast",
        op("Add", (2, 8, 12, 16), weights(*IMAGE)),
        op("Add", (2, 8, 12, 16), IMAGE),
        refused="11.0-",
    ),
    Case("sub-operand", SUB_SCALAR, SUB_TWO, refused="10.0-11.1"),
    Case("sub-operand", SUB_TWO.tflite("SUB"), op("Sub", IMAGE, weights(12, 16)), refused="10.0-11.1"),
    Case("sub-operand", op("Sub", IMAGE, weights(8, 1, 1)), op("Sub", IMAGE, weights(1, 1, 12, 1)), refused="11.0-"),
    Case("sub-operand", op("Sub", weights(16), IMAGE), op("Sub", weights(12, 1), IMAGE), refused="11.0-"),
    Case("div-operand", op("Div", IMAGE, weights(8, 1, 1)), op("Div", IMAGE, IMAGE), refused="10.0-10.1"),
    Case("div-operand", op("Div", IMAGE, values(2.0)), op("Div", values(2.0), IMAGE), refused="10.0-10.1"),
    Case("pow-exponent", op("Pow", IMAGE, values(2.0)), op("Pow", IMAGE, (1,)), refused="11.2"),
    Case("pow-exponent", op("Pow", IMAGE, values([2.0])), op("Pow", IMAGE, weights(16)), refused="11.2"),
    Case("constant-parameters", op("PRelu", IMAGE, weights(8, 1, 1)), op("PRelu", IMAGE, (8, 1, 1)), refused=ALL),
    Case("constant-parameters", op("BatchNormalization"), op("BatchNormalization", training_mode=1), refused=ALL),
    Case("prelu-slope", op("PRelu", IMAGE, weights(8, 1, 1)), op("PRelu", IMAGE, weights(16)), refused=ALL),
    Case("prelu-slope", op("PRelu", IMAGE, weights(1)), op("PRelu", IMAGE, weights(8, 12, 16)), refused=ALL),
    Case("prelu-slope", op("PRelu", ROW, weights(32)), op("PRelu", (1, 16, 16, 16), weights(16)), refused=ALL),
    Case("clip-range", op("Clip", min=0.0, max=6.0), op("Clip", min=0.1, max=6.0), refused="10.1-"),
    Case("clip-range", op("Clip", min=-1.0), op("Clip", IMAGE, None, values(0.0)), refused="10.1-"),
    Case("lookup-slow", op("Sigmoid"), on("am62a", op("Sigmoid")), slow=ALL),
    Case("lookup-slow", on("am67a", RELU), on("am67a", op("Tanh")), slow="9.2"),
    Case("lookup-refused", SOFTMAX_W, on("am62a", SOFTMAX_W), refused="9.1"),
    Case("transformer-16-bit", wide(SOFTMAX_ROW), wide(SOFTMAX_W), refused="9.1"),
    Case("layernorm-axis", written_out_layer_norm(3), written_out_layer_norm(1), refused="9.1-"),
    Case("layernorm-axis", op("LayerNormalization", axis=-1), op("LayerNormalization", axis=-2), refused="10.0-"),
    Case("layernorm-slow", op("BatchNormalization"), written_out_layer_norm(3), slow="9.1"),
    Case("softmax-axis", SOFTMAX_ROW, SOFTMAX_W, refused="-9.0"),
    Case("softmax-axis", SOFTMAX_ROW, SOFTMAX_H, refused="-10.1"),
    Case("softmax-axis", op("Softmax", (1, 10, 1, 1), axis=1), SOFTMAX_C, refused=ALL),
    Case("softmax-axis", old(op("Softmax", (1, 1, 10), axis=1)), old(SOFTMAX_H), refused=ALL),
    Case("softmax-axis", SOFTMAX_ROW, old(op("Softmax", (1, 8, 12, 1), axis=2)), refused="-10.1"),
    Case("softmax-axis", SOFTMAX_ROW, SOFTMAX_C.tflite("SOFTMAX"), refused="-10.1"),
    Case("softmax-axis", SOFTMAX_ROW, box_head(), refused=ALL),
    Case("softmax-axis", SOFTMAX_ROW, on("am68a", box_head()), refused="-11.1"),
    Case("softmax-axis", SOFTMAX_ROW, on("am68a", SOFTMAX_C), refused=ALL),
    Case("softmax-axis", old(op("Softmax", (1, 10, 1, 1), axis=1)), old(SOFTMAX_C), refused=ALL),
    Case("softmax-slow", SOFTMAX_ROW, SOFTMAX_W, slow="9.1"),
)
PRODUCTS = (
    Case("fc-input", FC, op("Gemm", ROWS, weights(32, 16)), refused="-9.0"),
    Case("fc-input", FC, op("Gemm", ROW, (32, 16)), refused="-9.0 11.2"),
    Case(
        "fc-size", op("Gemm", (1, 2048), weights(2048, 2048)), op("Gemm", (1, 2048), weights(2048, 2049)), slow="-9.0"
    ),
    Case(
        "gemm-options",
        op("Gemm", ROW, weights(16, 32), transB=1),
        op("Gemm", (32, 1), weights(32, 16), transA=1),
        refused="10.0-",
    ),
    Case("gemm-options", FC, op("Gemm", ROW, weights(32, 16), alpha=2.0), refused="10.0-"),
    Case("gemm-options", FC, op("Gemm", ROW, weights(32, 16), weights(16), beta=2.0), refused="10.0-"),
    Case(
        "gemm-options",
        op("Gemm", ROWS, weights(32, 16), weights(1, 16)),
        op("Gemm", ROWS, weights(32, 16), weights(4, 1)),
        refused="10.0-",
    ),
    Case("gemm-options", FC, op("Gemm", ROW, weights(32, 16), weights(1)), refused="10.0-"),
    Case("matmul-rank", MATMUL, op("MatMul", (2, 8, 16, 16), weights(16, 4)), refused="9.1-9.2"),
    Case("matmul-rank", op("MatMul", IMAGE, weights(16, 1)), op("MatMul", IMAGE, weights(16)), refused="10.0-"),
    Case("matmul-broadcast", MATMUL_TWO, op("MatMul", IMAGE, (1, 1, 16, 12)), refused="9.1"),
    Case("matmul-slow", MATMUL, MATMUL_TWO, slow="9.1"),
    Case("matmul-sign", op("MatMul", RELU, TRANSPOSED), on("tda4vm", op("MatMul", RELU, TRANSPOSED)), refused="9.1-"),
    Case(
        "matmul-sign",
        on("tda4vm", op("MatMul", RELU, weights(16, 4))),
        on("tda4vm", op("MatMul", RELU, op("Relu", TRANSPOSED))),
        refused="9.1-10.0",
    ),
    Case(
        "matmul-sign",
        on("tda4vm", op("MatMul", op("Clip", min=-1.0), TRANSPOSED)),
        on("tda4vm", op("MatMul", op("Clip", min=0.0), TRANSPOSED)),
        refused="9.1-",
    ),
    Case("argmax-axis", op("ArgMax", axis=1), op("ArgMax", axis=3), refused=ALL),
    Case("argmax-axis", op("ArgMax", ROW, axis=1).tflite("ARG_MAX"), op("ArgMax", ROW, axis=1), refused=ALL),
    Case(
        "argmax-keepdims",
        op("ArgMax", axis=1, keepdims=0).tflite("ARG_MAX"),
        op("ArgMax", axis=1, keepdims=0),
        refused="10.0-",
    ),
    Case("argmax-last-index", op("ArgMax", axis=1), op("ArgMax", axis=1, select_last_index=1), refused="11.0-"),
    Case("argmax-last-index", op("ArgMin", axis=1), op("ArgMin", axis=1, select_last_index=1), refused="11.2"),
    Case("reduce-axis", op("ReduceMax", axes=[2]), op("ReduceMax", axes=[2, 3]), refused="10.0-"),
    Case("reduce-axis", op("ReduceMin", axes=[-2]), op("ReduceMin", axes=[2], keepdims=0), refused="10.0-"),
    Case("topk-axis", top_k(2), top_k(3), refused="10.1-11.1"),
    Case("topk-axis", top_k(2), top_k(1), refused="10.1-"),
    Case("topk-axis", top_k(2, sorted=1), top_k(2, sorted=0), refused="10.1-"),
)
MOVEMENT = (
    Case("concat-axis", op("Concat", IMAGE, IMAGE, axis=1), op("Concat", IMAGE, IMAGE, axis=2), refused="-9.1"),
    Case("concat-axis", op("Concat", ROW, ROW, axis=1), op("Concat", IMAGE, IMAGE, axis=3), refused="-9.1"),
    Case("concat-axis", op("Concat", IMAGE, IMAGE, axis=1), op("Concat", IMAGE, IMAGE, axis=0), refused=ALL),
    Case(
        "concat-axis",
        op("Concat", IMAGE, IMAGE, axis=2).caffe("Concat"),
        op("Concat", IMAGE, IMAGE, axis=0).caffe("Concat"),
        refused="9.2-",
    ),
    Case("slice-axis", cut([1]), cut([2]), refused="-9.1"),
    Case("slice-axis", cut([1]), cut([1, 2]), refused=ALL),
    Case("slice-axis", cut([1], (2, 8, 4, 4)), cut([0], (2, 8, 4, 4)), refused=ALL),
    Case("slice-step", cut([1]), cut([1], step=2), refused=ALL),
    Case("slice-bounds", cut([1]), cut([1], (2, 8, 4, 4)), refused="10.0-"),
    Case("slice-bounds", cut([2], FOUR_OF_FIVE), cut([2], (1, *FIVE_AXES)), refused="10.0-"),
    Case("slice-bounds", cut([1]), op("Slice", IMAGE, (1,), starts=[0], ends=[1], axes=[1]), refused="10.0-"),
    Case("pad-mode", pad(), pad(mode="reflect"), refused="10.0-"),
    Case("pad-mode", pad(), pad((0, 0, 0, 0, 0, 1, 0, 0)), refused="10.0-"),
    Case("pad-value", pad(value=0.0), pad(value=1.0), refused="11.2"),
    Case("depth-to-space-block", SHUFFLE_PIXELS, op("DepthToSpace", (1, 9, 4, 4), blocksize=3), refused="-10.1"),
    Case("depth-to-space-slow", op("DepthToSpace", conv(1), blocksize=2), SHUFFLE_PIXELS, slow="-10.1"),
    Case(
        "depth-to-space-slow",
        op("DepthToSpace", conv(1), blocksize=2),
        op("DepthToSpace", conv(3), blocksize=2),
        slow="10.0-10.1",
    ),
    Case(
        "depth-to-space-slow",
        op("DepthToSpace", conv(1), blocksize=2),
        op("DepthToSpace", conv(1, 2), blocksize=2),
        slow="-9.2",
    ),
    Case("depth-to-space-device", SHUFFLE_PIXELS, on("am62a", SHUFFLE_PIXELS), refused="9.0-10.1"),
    Case("flatten-16-bit", op("Flatten"), wide(op("Flatten")), slow="-9.2"),
    Case("reshape-pattern", op("Reshape", shape=[1, -1]), op("Reshape", shape=[1, 8, -1]), refused="-8.5"),
    Case("reshape-slow", op("Reshape", ROW, shape=[1, 32, 1, 1]), op("Reshape", shape=[1, -1]), slow="9.1"),
    Case(
        "constant-shape",
        op("Reshape", IMAGE, values([1, -1])),
        op("Reshape", IMAGE, (2,), shape=[1, -1]),
        refused="10.0-",
    ),
    Case(
        "transpose-pattern",
        op("Transpose", perm=[0, 2, 3, 1], layout_only=True),
        op("Transpose", perm=[0, 2, 3, 1]),
        refused="-8.6",
    ),
    Case("transpose-axes", op("Transpose", perm=[0, 3, 2, 1]), op("Transpose", perm=[1, 0, 2, 3]), refused="10.0-10.1"),
    Case(
        "transpose-axes",
        op("Transpose", perm=[0, 3, 2, 1]),
        op("Transpose", FOUR_OF_FIVE, perm=[0, 4, 1, 2, 3]),
        slow="10.0-10.1",
    ),
    Case(
        "transpose-axes",
        op("Transpose", perm=[0, 3, 2, 1]),
        op("Transpose", FIVE_AXES, perm=[4, 0, 1, 2, 3]),
        refused="9.0-9.2 11.2",
        slow="10.0-10.1",
    ),
)
INDEXING = (
    Case(
        "gather-rows",
        op("Gather", PLANE, PAIR_OF_INDICES, axis=2),
        op("Gather", PLANE, values([[0, 2]]), axis=2),
        refused="8.6-",
    ),
    Case(
        "gather-rows",
        op("Gather", (16, 4), PAIR_OF_INDICES),
        op("Gather", IMAGE, PAIR_OF_INDICES, axis=1),
        refused="10.0-10.1",
    ),
    Case(
        "gather-rows",
        op("Gather", PLANE, PAIR_OF_INDICES, axis=2),
        op("Gather", IMAGE, PAIR_OF_INDICES, axis=2),
        refused="10.0-",
    ),
    Case(
        "gather-rows",
        op("Gather", (16,), PAIR_OF_INDICES),
        op("Gather", (1, 1, 1, 16), PAIR_OF_INDICES, axis=3),
        refused="8.6-10.1",
    ),
    Case("gather-data", op("Gather", (16, 4), (2,)), op("Gather", weights(16, 4), (2,)), refused="10.1-"),
    Case("scatter-base", scatter_nd(), scatter_nd(values(np.ones((4, 4)))), refused="8.5-9.2 11.0-"),
    Case("scatter-base", scatter_nd(weights(4, 4)), scatter_nd((4, 4)), refused="8.5-"),
    Case("scatter-reduction", scatter_nd(reduction="none"), scatter_nd(reduction="add"), refused="10.0-10.1"),
    Case("scatter-reduction", scatter_nd(), scatter_nd(reduction="mul"), refused="10.0-"),
    Case("scatter-reduction", scatter_elements(), scatter_elements(reduction="add"), refused="10.0-"),
    Case("scatter-axis", scatter_elements(), scatter_elements(axis=2), refused="10.0-"),
    Case("scatter-axis", scatter_elements(axis=-1), scatter_elements((1, 8, 4, 4)), refused="10.0-"),
    Case(
        "grid-sample", op("GridSample", IMAGE, GRID, mode="nearest"), op("GridSample", IMAGE, GRID), refused="10.0-10.1"
    ),
    Case(
        "grid-sample",
        op("GridSample", IMAGE, GRID, mode="nearest"),
        op("GridSample", IMAGE, GRID.shape, mode="nearest"),
        refused="10.0-10.1",
    ),
    Case(
        "grid-sample",
        op("GridSample", IMAGE, GRID, mode="nearest"),
        op("GridSample", IMAGE, GRID, mode="bicubic"),
        refused="10.0-",
    ),
    Case(
        "grid-sample",
        op("GridSample", IMAGE, GRID, mode="nearest"),
        op("GridSample", IMAGE, GRID, mode="nearest", padding_mode="border"),
        refused="10.0-",
    ),
)

CASES = (*OPERATORS, *CONVOLUTIONS, *SAMPLING, *ARITHMETIC, *PRODUCTS, *MOVEMENT, *INDEXING)
