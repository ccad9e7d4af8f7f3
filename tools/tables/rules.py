"""What each release accepts, and what users have seen go wrong."""

from c7xsim.compiler.rules import RULES
from c7xsim.compiler.rules.operators import FIRST_LISTED, PATCH_11_2_1
from c7xsim.diagnostics.field_reports import REPORTS
from tables.markdown import table


def operators() -> str:
    rows = [(release, ", ".join(ops.split())) for release, ops in (*FIRST_LISTED.items(), ("11.2.1", PATCH_11_2_1))]
    return table("From|Operators", rows)


def limits() -> str:
    sources = list(dict.fromkeys(rule.source for rule in RULES))
    rows = [
        (
            f"`{rule.id}`",
            "any" if rule.ops == "*" else ", ".join(rule.ops.split()),
            " to ".join(dict.fromkeys(map(str, rule.span))) + (f" on {', '.join(rule.chips)}" if rule.chips else ""),
            rule.support + " (inferred)" * rule.inferred,
            f"{rule.sentence} [{sources.index(rule.source) + 1}]",
        )
        for rule in RULES
        if not rule.sentence.startswith("This operator is first listed")
    ]
    notes = "".join(f"{number}. {source}\n" for number, source in enumerate(sources, 1))
    return table("Id|Operators|Releases|Outcome|Limit", rows) + "\n" + notes


def field_reports() -> str:
    rows = [
        (f"`{x.id}`", f"{x.chip} {x.release}", "risk" if x.risk else "note", x.what_happened, x.source) for x in REPORTS
    ]
    return table("Id|Seen on|Raises|What happened|Source", rows)
