from c7xsim.targets.behaviour import loads_opset, newest_ir_version, newest_opset  # noqa: F401  FORWARD
