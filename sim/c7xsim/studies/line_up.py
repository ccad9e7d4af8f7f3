from c7xsim.studies.compare import line_up  # noqa: F401  FORWARD
