from c7xsim.diagnostics.memory import Spills  # noqa: F401  FORWARD
