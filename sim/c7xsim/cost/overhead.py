from c7xsim.cost.schedule import finish_cycles, setup_cycles  # noqa: F401  FORWARD
