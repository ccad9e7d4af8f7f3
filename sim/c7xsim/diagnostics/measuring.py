from c7xsim.diagnostics.timeline import LayerTotals as Measured  # noqa: F401  FORWARD
