from c7xsim.findings.subgraphs import NO_KERNEL  # noqa: F401  FORWARD
