from c7xsim.fixing.driver import FixOptions as Wishes  # noqa: F401  FORWARD
from c7xsim.fixing.driver import fix  # noqa: F401  FORWARD
