"""The rewrites, by family."""

from pathlib import Path

from c7xsim import transforms
from c7xsim.compiler.rules import RULES
from c7xsim.compiler.rules.rule import Refused
from c7xsim.transforms.catalogue import REWRITES
from c7xsim.transforms.rewrite import Rewrite
from tables.markdown import table

_EXACT_FAMILIES = {
    "export": "The file",
    "pooling": "Pools and reductions",
    "convolution": "Convolutions",
    "resizing": "Resize, DepthToSpace and SpaceToDepth",
    "layout": "Slices, joins and layout",
    "arithmetic": "Arithmetic, matrix products and Softmax",
}


def exact() -> str:
    return "\n".join(f"### {title}\n\n{_table_of(family)}" for family, title in _EXACT_FAMILIES.items())


def retraining() -> str:
    return _table_of("retraining")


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


def _table_of(family: str) -> str:
    folder = Path(transforms.__file__).parent / family
    ids = {path.stem.replace("_", "-") for path in folder.glob("*.py")}
    rows = [(f"`{each.id}`", each.matches, each.ensures, _purpose(each)) for each in REWRITES if each.id in ids]
    return table("Id|Matches|Gives|For", rows)


def _purpose(rewrite: Rewrite) -> str:
    purposes = ["speed"] if rewrite.may_be_faster else []
    if rewrite.cures:
        purposes.append(_listed(list(rewrite.cures)))
    return ", ".join(purposes)


def _listed(ids: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in ids)
