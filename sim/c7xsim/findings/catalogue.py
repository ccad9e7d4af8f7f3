from c7xsim.findings.finding import catalogue  # noqa: F401  FORWARD
