from c7xsim.targets.releases import Trait  # noqa: F401  FORWARD
