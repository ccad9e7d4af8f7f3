"""The kinds of layer that TIDL makes of operators. A kind's name is the `type` of a layer in a result."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal

RowCut = Literal["never", "cores", "slices"]  # "slices": among cores, and in a super-tiled chain too


@dataclass(frozen=True, eq=False)
class LayerKind:
    """What the compiler and planner may do with the layers of one kind."""

    name: str
    _: KW_ONLY
    absorbs: Literal["nothing", "clamp", "scale_and_clamp"]  # of the layer after it
    cut_by_rows: RowCut
    weighted: bool  # its constant inputs are weights, and not bounds, axes or shapes
    sets_width: bool  # its output may have other bits than its input
    windowed: bool = False  # each output pixel comes from a window of the input
    upsamples: bool = False  # an output row lies between input rows, so it needs one more of them
    border: int = 0  # zeros that it needs around its input, where no window says so
    joins_inputs: bool = False  # its output's planes are its inputs' planes, in order
    by_matrix: bool = False  # its channels are independent matrices, so cores can share them out

    def __reduce__(self) -> str:
        """A kind is pickled by name, so that `is` holds in a worker process."""
        return self.name.upper()


CONV = LayerKind("conv", absorbs="scale_and_clamp", cut_by_rows="slices", weighted=True, sets_width=True, windowed=True)
DECONV = LayerKind(
    "deconv", absorbs="scale_and_clamp", cut_by_rows="slices", weighted=True, sets_width=True, upsamples=True
)
FC = LayerKind("fc", absorbs="scale_and_clamp", cut_by_rows="cores", weighted=True, sets_width=True)
MATMUL = LayerKind("matmul", absorbs="nothing", cut_by_rows="never", weighted=True, sets_width=True, by_matrix=True)
BATCHNORM = LayerKind("batchnorm", absorbs="scale_and_clamp", cut_by_rows="slices", weighted=True, sets_width=True)
ACTIVATION = LayerKind("activation", absorbs="nothing", cut_by_rows="slices", weighted=True, sets_width=True)
ELTWISE = LayerKind("eltwise", absorbs="clamp", cut_by_rows="slices", weighted=True, sets_width=True)
POOL = LayerKind("pool", absorbs="nothing", cut_by_rows="slices", weighted=True, sets_width=False, windowed=True)
RESIZE = LayerKind(
    "resize", absorbs="nothing", cut_by_rows="slices", weighted=False, sets_width=False, upsamples=True, border=1
)
SOFTMAX = LayerKind("softmax", absorbs="nothing", cut_by_rows="cores", weighted=True, sets_width=False)
LAYERNORM = LayerKind("layernorm", absorbs="nothing", cut_by_rows="cores", weighted=True, sets_width=False)
ARGMAX = LayerKind("argmax", absorbs="nothing", cut_by_rows="slices", weighted=True, sets_width=False)
REDUCE = LayerKind("reduce", absorbs="nothing", cut_by_rows="never", weighted=False, sets_width=False)
CONCAT = LayerKind("concat", absorbs="nothing", cut_by_rows="cores", weighted=True, sets_width=False, joins_inputs=True)
SLICE = LayerKind("slice", absorbs="nothing", cut_by_rows="never", weighted=False, sets_width=False)
PAD = LayerKind("pad", absorbs="nothing", cut_by_rows="never", weighted=False, sets_width=False)
SHUFFLE = LayerKind("shuffle", absorbs="nothing", cut_by_rows="never", weighted=True, sets_width=False)
COPY = LayerKind("copy", absorbs="nothing", cut_by_rows="never", weighted=False, sets_width=False)
RESHAPE = LayerKind("reshape", absorbs="nothing", cut_by_rows="never", weighted=False, sets_width=False)
TRANSPOSE = LayerKind("transpose", absorbs="nothing", cut_by_rows="never", weighted=False, sets_width=False)
CONVERT = LayerKind("convert", absorbs="nothing", cut_by_rows="slices", weighted=True, sets_width=False)
DETECTION = LayerKind("detection", absorbs="nothing", cut_by_rows="never", weighted=True, sets_width=True)
REFORMAT = LayerKind("reformat", absorbs="nothing", cut_by_rows="never", weighted=True, sets_width=True)
# What the Arm runs, and changes of element type. Its layers are named after their operators.
OTHER = LayerKind("other", absorbs="nothing", cut_by_rows="never", weighted=True, sets_width=False)
