"""What each SDK release accepts, as data. Adding a release is adding limits here."""

from functools import cache

from c7xsim.compiler.rules import (
    activations,
    convolution,
    elementwise,
    indexing,
    layout,
    matmul,
    operators,
    pooling,
    ranks,
    reductions,
    upsampling,
)
from c7xsim.compiler.rules.rule import EVERY_OPERATOR, Check, Rule
from c7xsim.compiler.rules.subject import Subject
from c7xsim.graph.shapes import MALFORMED, ShapeError
from c7xsim.targets.releases import Release
from c7xsim.targets.schema import Firmware

RULES: tuple[Rule, ...] = (
    *operators.RULES,  # these and the ranks come first, since they override the rest
    *ranks.RULES,
    *convolution.RULES,
    *pooling.RULES,
    *upsampling.RULES,
    *elementwise.RULES,
    *activations.RULES,
    *matmul.RULES,
    *reductions.RULES,
    *layout.RULES,
    *indexing.RULES,
)


def failed_checks(subject: Subject, release: Release, firmware: Firmware) -> list[Check]:
    """Return the limits that this node is past."""
    failed = []
    for check in _checks_of(subject.node.op, subject.format, release, firmware):
        if _is_past(check, subject):
            failed.append(check)
            if check.rule.overrides:
                break
    return failed


def _is_past(check: Check, subject: Subject) -> bool:
    try:
        return check.limit.when(subject)
    except (ShapeError, *MALFORMED):  # a parameter is not constant, or not valid, which no limit allows
        return True


@cache
def _checks_of(op: str, model_format: str, release: Release, firmware: Firmware) -> tuple[Check, ...]:
    checks = []
    for rule in RULES:
        for limit in rule.limits:
            ops = rule.ops_of(limit)
            is_about_it = model_format in limit.formats and (op in ops or EVERY_OPERATOR in ops)
            if is_about_it and limit.holds_on(release, firmware):
                checks.append(Check(rule, limit))
    return tuple(checks)
