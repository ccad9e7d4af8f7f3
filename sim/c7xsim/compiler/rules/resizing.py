from c7xsim.compiler.rules.upsampling import RESIZE_SCALE  # noqa: F401  FORWARD
