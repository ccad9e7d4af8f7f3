from c7xsim.graph.mac_formulas import (
    ATTENTION,  # noqa: F401  FORWARD
    CONVOLUTION,  # noqa: F401  FORWARD
    DECONVOLUTION,  # noqa: F401  FORWARD
    DENSE,  # noqa: F401  FORWARD
    EINSUM,  # noqa: F401  FORWARD
    GEMM,  # noqa: F401  FORWARD
    MATMUL,  # noqa: F401  FORWARD
    RECURRENT,  # noqa: F401  FORWARD
)
from c7xsim.graph.mac_formulas import MacFormula as Products  # noqa: F401  FORWARD
