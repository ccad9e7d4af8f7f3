from c7xsim.findings.configs import (
    SURGERY_APPLIED,  # noqa: F401  FORWARD
    SURGERY_RULE_UNKNOWN,  # noqa: F401  FORWARD
)
