from c7xsim.findings.finding import Kind  # noqa: F401  FORWARD
