from c7xsim.targets.figure import GENERATIONS  # noqa: F401  FORWARD
