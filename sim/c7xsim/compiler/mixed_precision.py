from c7xsim.compiler.precision import is_automatic as is_automatic
from c7xsim.compiler.precision import widen_to_cap as widen_to_cap
