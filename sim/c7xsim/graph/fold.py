from c7xsim.graph.weights import (
    LARGEST_FLOAT_PARAMETER,  # noqa: F401  FORWARD
    LARGEST_FOLDED,  # noqa: F401  FORWARD
    Folded,  # noqa: F401  FORWARD
    folded,  # noqa: F401  FORWARD
)
