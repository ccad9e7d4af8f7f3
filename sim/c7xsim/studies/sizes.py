from c7xsim.fixing.sizes import GRID, scaled, takes_size  # noqa: F401  FORWARD
