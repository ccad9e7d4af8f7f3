from c7xsim.readers.paths import (
    is_package,  # noqa: F401  FORWARD
    locate_model,  # noqa: F401  FORWARD
)
