"""Every operator, with all that the later stages need to know of it.

Operators have ONNX's names. Dense, Crop, Detection and PriorBox stand for TFLite's and Caffe's. SiLU, Shuffle,
PatchMerge and the names that end in Pattern are runs of nodes that the compiler makes into one.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph import mac_formulas
from c7xsim.graph.ir import Tensor
from c7xsim.graph.layer_kinds import LayerKind
from c7xsim.graph.mac_formulas import MacFormula
from c7xsim.graph.shapes import Operation, UnknownValueError, arithmetic, generators, layout, matrices, windows
from c7xsim.targets import kernels
from c7xsim.targets.kernels import Kernel

ShapeRule = Callable[[Operation], list[Tensor]]


class Operator(Struct, frozen=True):
    """One row of the table. No field has a default, so that none is forgotten."""

    name: str
    shape_rule: ShapeRule | None  # None leaves it to ONNX's own inference
    mac_formula: MacFormula | None  # None if it multiplies no matrices
    first_listed: str | None  # the first release whose ONNX table has it; None if none does
    kind: LayerKind
    kernel: Kernel  # ARM if c7xsim has no cycle model of it


def operator_named(name: str) -> Operator:
    """Return the operator's row. A file may hold any operator, and one that has no row runs on the Arm."""
    return OPERATORS.get(name) or Operator(name, None, None, None, kinds.OTHER, kernels.ARM)


def outputs_of(operation: Operation) -> list[Tensor]:
    """Return every output that the operator can have. Raise ShapeError if it cannot take its inputs."""
    shape_rule = operator_named(operation.node.op).shape_rule
    if shape_rule is None:
        raise UnknownValueError("c7xsim does not know this operator")
    return shape_rule(operation)


def by_name(rows: Iterable[Operator]) -> dict[str, Operator]:
    """Index the rows. A second row for one operator raises ValueError, since it would silently replace the first."""
    operators = {}
    for row in rows:
        if row.name in operators:
            raise ValueError(f"The operator {row.name} has two rows in graph/operators.py.")
        operators[row.name] = row
    return operators


def _arm_only(shape_rule: ShapeRule, mac_formula: MacFormula | None, names: str) -> list[Operator]:
    return [Operator(name, shape_rule, mac_formula, None, kinds.OTHER, kernels.ARM) for name in names.split()]


_TABLE = (
    Operator("Conv", windows.convolution, mac_formulas.CONVOLUTION, "8.0", kinds.CONV, kernels.DENSE),
    Operator(
        "ConvTranspose", windows.transposed_convolution, mac_formulas.DECONVOLUTION, "8.0", kinds.DECONV, kernels.DENSE
    ),
    Operator("Dense", matrices.dense, mac_formulas.DENSE, "8.0", kinds.FC, kernels.MATMUL),
    Operator("Gemm", matrices.gemm, mac_formulas.GEMM, "8.0", kinds.FC, kernels.MATMUL),
    Operator("MatMul", matrices.matmul, mac_formulas.MATMUL, "9.1", kinds.FC, kernels.MATMUL),
    Operator("Abs", arithmetic.unchanged, None, "10.1", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("BatchNormalization", arithmetic.batch_norm, None, "8.0", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("Clip", arithmetic.unchanged, None, "8.0", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("LeakyRelu", arithmetic.unchanged, None, "8.0", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("Neg", arithmetic.unchanged, None, "11.0", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("Not", arithmetic.unchanged, None, "11.2.1", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("PRelu", arithmetic.unchanged, None, "8.0", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("Relu", arithmetic.unchanged, None, "8.0", kinds.BATCHNORM, kernels.BATCHNORM),
    Operator("Acos", arithmetic.unchanged, None, "11.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Asin", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Asinh", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Atan", arithmetic.unchanged, None, "11.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Ceil", arithmetic.unchanged, None, "11.2.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Cos", arithmetic.unchanged, None, "11.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Cosh", arithmetic.unchanged, None, "11.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Elu", arithmetic.unchanged, None, "8.6", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Exp", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Floor", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("GeluPattern", None, None, "9.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("HardSigmoid", arithmetic.unchanged, None, "8.6", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("HardSwish", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Log", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Mish", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Pow", arithmetic.elementwise, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Round", arithmetic.unchanged, None, "11.2.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("SiLU", None, None, "8.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Sigmoid", arithmetic.unchanged, None, "8.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Sign", arithmetic.unchanged, None, "11.2.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Sin", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Sinh", arithmetic.unchanged, None, "11.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Sqrt", arithmetic.unchanged, None, "10.1", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Swish", arithmetic.unchanged, None, "11.2", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Tan", arithmetic.unchanged, None, "11.0", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Tanh", arithmetic.unchanged, None, "8.6", kinds.ACTIVATION, kernels.LOOKUP),
    Operator("Add", arithmetic.elementwise, None, "8.0", kinds.ELTWISE, kernels.ELTWISE),
    Operator("And", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Div", arithmetic.elementwise, None, "10.0", kinds.ELTWISE, kernels.DIVIDE),
    Operator("Equal", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Greater", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("GreaterOrEqual", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Less", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("LessOrEqual", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Max", arithmetic.elementwise, None, "10.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Min", arithmetic.elementwise, None, "11.2", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Mod", arithmetic.elementwise, None, "11.2.1", kinds.ELTWISE, kernels.DIVIDE),
    Operator("Mul", arithmetic.elementwise, None, "8.0", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Or", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Sub", arithmetic.elementwise, None, "10.0", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Sum", arithmetic.elementwise, None, "10.0", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Where", arithmetic.where, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("Xor", arithmetic.comparison, None, "11.2.1", kinds.ELTWISE, kernels.ELTWISE),
    Operator("AveragePool", windows.pool, None, "8.0", kinds.POOL, kernels.POOL),
    Operator("GlobalAveragePool", windows.global_pool, None, "8.0", kinds.POOL, kernels.REDUCE),
    Operator("GlobalMaxPool", windows.global_pool, None, None, kinds.POOL, kernels.REDUCE),
    Operator("MaxPool", windows.pool, None, "8.0", kinds.POOL, kernels.POOL),
    Operator("Resize", windows.resize, None, "8.0", kinds.RESIZE, kernels.RESIZE_NEAREST),
    Operator("Softmax", arithmetic.unchanged, None, "8.0", kinds.SOFTMAX, kernels.SOFTMAX),
    Operator("GroupNormalization", arithmetic.unchanged, None, "11.2.1", kinds.LAYERNORM, kernels.LAYERNORM),
    Operator("InstanceNormalization", arithmetic.unchanged, None, "11.0", kinds.LAYERNORM, kernels.LAYERNORM),
    Operator("LayerNormPattern", None, None, "9.1", kinds.LAYERNORM, kernels.LAYERNORM),
    Operator("LayerNormalization", arithmetic.layer_norm, None, "10.0", kinds.LAYERNORM, kernels.LAYERNORM),
    Operator("ArgMax", arithmetic.arg_extreme, None, "8.0", kinds.ARGMAX, kernels.ARGMAX),
    Operator("ArgMin", arithmetic.arg_extreme, None, "11.2", kinds.ARGMAX, kernels.ARGMAX),
    Operator("ReduceMax", arithmetic.reduce, None, "10.0", kinds.REDUCE, kernels.REDUCE),
    Operator("ReduceMean", arithmetic.reduce, None, "11.2", kinds.REDUCE, kernels.REDUCE),
    Operator("ReduceMin", arithmetic.reduce, None, "10.0", kinds.REDUCE, kernels.REDUCE),
    Operator("ReduceSum", arithmetic.reduce, None, "11.2", kinds.REDUCE, kernels.REDUCE),
    Operator("Concat", layout.concat, None, "8.0", kinds.CONCAT, kernels.CONCAT),
    Operator("Crop", layout.crop, None, "8.0", kinds.SLICE, kernels.COPY),
    Operator("Gather", layout.gather, None, "8.6", kinds.SLICE, kernels.COPY),
    Operator("Slice", layout.take_slice, None, "8.0", kinds.SLICE, kernels.COPY),
    Operator("Split", layout.split, None, "8.0", kinds.SLICE, kernels.COPY),
    Operator("Pad", layout.pad, None, "8.0", kinds.PAD, kernels.COPY),
    Operator("Shuffle", arithmetic.unchanged, None, "8.0", kinds.SHUFFLE, kernels.COPY),
    Operator("Dropout", arithmetic.dropout, None, "8.0", kinds.COPY, kernels.COPY),
    Operator("Expand", layout.expand, None, "11.2", kinds.COPY, kernels.COPY),
    Operator("Identity", arithmetic.unchanged, None, "8.0", kinds.COPY, kernels.COPY),
    Operator("Tile", layout.tile, None, "11.2.1", kinds.COPY, kernels.COPY),
    Operator("Flatten", layout.flatten, None, "8.0", kinds.RESHAPE, kernels.VIEW),
    Operator("Reshape", layout.reshape, None, "8.0", kinds.RESHAPE, kernels.VIEW),
    Operator("Squeeze", layout.squeeze, None, "10.0", kinds.RESHAPE, kernels.VIEW),
    Operator("Unsqueeze", layout.unsqueeze, None, "11.0", kinds.RESHAPE, kernels.VIEW),
    Operator("BatchToSpace", layout.space_and_batch, None, "10.0", kinds.TRANSPOSE, kernels.TRANSPOSE),
    Operator("DepthToSpace", layout.depth_to_space, None, "8.0", kinds.TRANSPOSE, kernels.TRANSPOSE),
    Operator("PatchMerge", None, None, "9.1", kinds.TRANSPOSE, kernels.TRANSPOSE),
    Operator("SpaceToBatch", layout.space_and_batch, None, "10.0", kinds.TRANSPOSE, kernels.TRANSPOSE),
    Operator("SpaceToDepth", layout.space_to_depth, None, "11.0", kinds.TRANSPOSE, kernels.TRANSPOSE),
    Operator("Transpose", layout.transpose, None, "8.0", kinds.TRANSPOSE, kernels.TRANSPOSE),
    Operator("Detection", generators.detection, None, "8.0", kinds.DETECTION, kernels.DETECTION),
    Operator("Attention", None, mac_formulas.ATTENTION, "11.2.1", kinds.OTHER, kernels.ARM),
    Operator("Cast", arithmetic.cast, None, None, kinds.OTHER, kernels.COPY),
    Operator("DeformConv", windows.convolution, mac_formulas.CONVOLUTION, "11.0", kinds.OTHER, kernels.ARM),
    Operator("DequantizeLinear", arithmetic.typed_like_second_input, None, "9.1", kinds.OTHER, kernels.COPY),
    Operator("GRU", matrices.recurrent, mac_formulas.RECURRENT, "11.2.1", kinds.OTHER, kernels.ARM),
    Operator("GatherElements", layout.gather_elements, None, "11.2.1", kinds.OTHER, kernels.ARM),
    Operator("GatherND", layout.gather_nd, None, "11.2.1", kinds.OTHER, kernels.ARM),
    Operator("GridSample", windows.grid_sample, None, "10.0", kinds.OTHER, kernels.ARM),
    Operator("LSTM", matrices.recurrent, mac_formulas.RECURRENT, "11.2.1", kinds.OTHER, kernels.ARM),
    Operator("NonZero", generators.non_zero, None, "11.2.1", kinds.OTHER, kernels.ARM),
    Operator("QuantizeLinear", arithmetic.quantise, None, "9.1", kinds.OTHER, kernels.COPY),
    Operator("RNN", matrices.recurrent, mac_formulas.RECURRENT, "11.2.1", kinds.OTHER, kernels.ARM),
    Operator("ScatterElements", arithmetic.unchanged, None, "10.0", kinds.OTHER, kernels.ARM),
    Operator("ScatterND", arithmetic.unchanged, None, "8.5", kinds.OTHER, kernels.ARM),
    Operator("TopK", arithmetic.top_k, None, "10.1", kinds.OTHER, kernels.ARM),
    # No release lists these.
    *_arm_only(arithmetic.cast, None, "Bernoulli EyeLike RandomNormalLike RandomUniformLike"),
    *_arm_only(arithmetic.comparison, None, "IsInf IsNaN NotEqual"),
    *_arm_only(matrices.determinant, None, "Det"),
    *_arm_only(matrices.einsum, mac_formulas.EINSUM, "Einsum"),
    *_arm_only(
        arithmetic.elementwise, None, "BitShift BitwiseAnd BitwiseOr BitwiseXor FloorDiv Mean SquaredDifference"
    ),
    *_arm_only(matrices.gemm, mac_formulas.GEMM, "QGemm"),
    *_arm_only(matrices.matmul, mac_formulas.MATMUL, "MatMulInteger QLinearMatMul"),
    *_arm_only(arithmetic.quantise_dynamically, None, "DynamicQuantizeLinear"),
    *_arm_only(arithmetic.quantised_elementwise, None, "QLinearAdd QLinearMul"),
    *_arm_only(arithmetic.reduce, None, "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceProd ReduceSumSquare"),
    *_arm_only(arithmetic.typed_like_second_input, None, "CastLike"),
    *_arm_only(
        arithmetic.unchanged,
        None,
        "Acosh Atanh BiasGelu BitwiseNot Celu CumProd CumSum Erf FastGelu Gelu Hardmax ImageScaler LRN LogSoftmax "
        "LpNormalization MeanVarianceNormalization QLinearLeakyRelu QLinearSigmoid QLinearSoftmax QuickGelu "
        "RMSNormalization Reciprocal Reverse ReverseSequence RotaryEmbedding Rsqrt Scatter Selu Shrink "
        "SimplifiedLayerNormalization Softplus Softsign TensorScatter ThresholdedRelu Trilu",
    ),
    *_arm_only(generators.compress, None, "Compress"),
    *_arm_only(generators.counted_range, None, "Range"),
    *_arm_only(generators.filled, None, "ConstantOfShape RandomNormal RandomUniform"),
    *_arm_only(generators.one_hot, None, "OneHot"),
    *_arm_only(generators.prior_boxes, None, "PriorBox"),
    *_arm_only(generators.shape_of, None, "Shape"),
    *_arm_only(generators.size_of, None, "Size"),
    *_arm_only(generators.suppress, None, "NonMaxSuppression"),
    *_arm_only(generators.unique, None, "Unique"),
    *_arm_only(layout.centre_crop, None, "CenterCropPad"),
    *_arm_only(layout.concat, None, "QLinearConcat"),
    *_arm_only(windows.affine_grid, None, "AffineGrid"),
    *_arm_only(windows.columns_to_image, None, "Col2Im"),
    *_arm_only(windows.convolution, mac_formulas.CONVOLUTION, "ConvInteger FusedConv QLinearConv"),
    *_arm_only(windows.global_pool, None, "GlobalLpPool QLinearGlobalAveragePool"),
    *_arm_only(windows.pool, None, "LpPool QLinearAveragePool"),
    *_arm_only(windows.regions, None, "MaxRoiPool RoiAlign"),
    *_arm_only(windows.unpool, None, "MaxUnpool"),
)
OPERATORS = by_name(_TABLE)
