"""What each SDK release accepts, as data. Adding a release is adding rows here."""

from c7xsim.compiler.rules import convolution, movement, numeric, operators, sampling
from c7xsim.compiler.rules.rule import Rule

RULES: tuple[Rule, ...] = (*operators.RULES, *convolution.RULES, *sampling.RULES, *numeric.RULES, *movement.RULES)
