from c7xsim.report.figure import LATENCY_AXIS, bar_plot  # noqa: F401  FORWARD
