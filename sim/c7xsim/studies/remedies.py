from c7xsim.fixing.remedies import simulate_with_remedies  # noqa: F401  FORWARD
