from c7xsim.diagnostics.summary import bound_of  # noqa: F401  FORWARD
