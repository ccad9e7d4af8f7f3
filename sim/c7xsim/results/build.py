from c7xsim.results.simulation import Build  # noqa: F401  FORWARD
