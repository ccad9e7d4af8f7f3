from c7xsim.compiler.precision import is_automatic, widen_to_cap  # noqa: F401  FORWARD
