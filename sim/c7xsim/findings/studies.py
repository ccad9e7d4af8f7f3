from c7xsim.findings.configs import INVALID_POINT  # noqa: F401  FORWARD
