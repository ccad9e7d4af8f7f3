from c7xsim.compiler.rules.upsampling import RESIZE_SCALE as RESIZE_SCALE
