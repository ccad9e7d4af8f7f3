"""Generate the tables of docs/reference/rewrites.md."""

from c7xsim.compiler.rules import RULES
from c7xsim.compiler.rules.rule import Refused
from c7xsim.transforms.catalogue import FAMILIES, REWRITES
from c7xsim.transforms.rewrite import Rewrite
from tables.markdown import table


def by_family() -> str:
    sections = []
    for family in FAMILIES:
        name = family.__name__.rpartition(".")[2]
        rows = [(f"`{each.id}`", each.matches, each.ensures, _purpose(each)) for each in family.REWRITES]
        sections.append(f"### `{name}.py`\n\n{family.__doc__}\n\n{table('Id|Matches|Gives|For', rows)}")
    return "\n".join(sections)


def ti_rules() -> str:
    rows = []
    for rewrite in REWRITES:
        for rule in rewrite.ti_rules:
            rows.append((f"`{rule.name}`", "yes" if rule.on_by_default else "no", f"`{rewrite.id}`"))
    return table("TI's rule (name assumed)|On by default|Rewrite", sorted(rows))


def uncured() -> str:
    cured = set()
    for rewrite in REWRITES:
        if rewrite.keeps_result:
            cured.update(rewrite.cures)
    names = set()
    for rule in RULES:
        if rule.id not in cured and any(isinstance(limit, Refused) for limit in rule.limits):
            names.add(rule.id)
    return _listed(sorted(names)) + ".\n"


def _purpose(rewrite: Rewrite) -> str:
    purposes = ["speed"] if rewrite.may_be_faster else []
    if rewrite.cures:
        purposes.append(_listed(list(rewrite.cures)))
    return ", ".join(purposes)


def _listed(ids: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in ids)
