"""Pass: judge every node by the release's rules and the user's deny and allow lists."""

from dataclasses import dataclass
from functools import cache

from c7xsim.base.units import listed, shape_text
from c7xsim.compiler.rules import RULES
from c7xsim.compiler.rules.operators import SUBSTITUTES
from c7xsim.compiler.rules.rule import Rule, Subject
from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding, Severity
from c7xsim.graph.ir import Graph, Node
from c7xsim.graph.shapes import ShapeError
from c7xsim.graph.shapes.registry import MALFORMED
from c7xsim.targets import behaviour
from c7xsim.targets.loading import CHIPS
from c7xsim.targets.releases import RELEASES, Release

_WINDOWED = ("Conv", "ConvTranspose", "MaxPool", "AveragePool")


@dataclass(frozen=True)
class Support:
    refused: frozenset[Node]
    slow: dict[Node, list[Rule]]  # the rules that call each node slow
    findings: tuple[Finding, ...]


def judge(graph: Graph, target: Target, wide_nodes: frozenset[str]) -> Support:
    """`wide_nodes` are those that the config puts at 16 bits."""
    refused, slow, findings = set(), {}, []
    breaking: dict[tuple[Rule, str], list[Subject]] = {}
    for node in graph.nodes:
        if _is_kept_on_arm(node, target):
            refused.add(node)
            message = "The deny or allow list keeps these nodes on the Arm."
            findings.append(
                Finding("denied", "note", "computed", message, "Edit the list to offload them.", "", node.sources)
            )
            continue
        subject = Subject(graph, node, 16 if wide_nodes.intersection(node.sources) else target.bits, target.model_batch)
        broken = broken_rules(subject, target.rules, target.device.chip)
        if refusals := [rule for rule in broken if rule.support == "refused"]:
            refused.add(node)
        elif broken:
            slow[node] = broken
        for rule in refusals or broken:
            breaking.setdefault((rule, _fix(rule, subject, target)), []).append(subject)
    findings += [_finding(rule, fix, subjects, target) for (rule, fix), subjects in breaking.items()]
    return Support(frozenset(refused), slow, tuple(findings))


def _is_kept_on_arm(node: Node, target: Target) -> bool:
    deny, allow = target.options.deny, target.options.allow
    if target.flow != "osrt" or not node.sources or not (deny or allow):
        return False
    if allow:
        return set(allow).isdisjoint(node.sources + node.outputs)
    return not set(deny or ()).isdisjoint(deny_names(node))


def deny_names(node: Node) -> tuple[str, ...]:
    """All that a deny list may call this node."""
    parts = {"SiLU": ("Sigmoid", "Mul"), "Shuffle": ("Reshape", "Transpose"), "GeluPattern": ("Erf",)}.get(node.op, ())
    return (*node.sources, *node.outputs, node.op, node.file_op, str(node.attrs.get("file_code", "")), *parts)


@cache
def _rules_for(op: str, release: Release, chip: str) -> tuple[Rule, ...]:
    return tuple(rule for rule in RULES if (rule.ops == "*" or op in rule.ops.split()) and rule.holds_on(release, chip))


def broken_rules(subject: Subject, release: Release, chip: str) -> list[Rule]:
    broken = []
    for rule in _rules_for(subject.node.op, release, chip):
        try:
            if rule.broken_by(subject):
                broken.append(rule)
        except (ShapeError, *MALFORMED):  # a parameter is not constant, or not valid, which no limit allows
            broken.append(rule)
        if broken and broken[-1].id in ("operator-unsupported", "operator-too-new", "window-rank"):
            break  # its other limits are beside the point
    return broken


def _fix(rule: Rule, subject: Subject, target: Target) -> str:
    fix = SUBSTITUTES.get(subject.node.op, rule.fix) if rule.id.startswith("operator-") else rule.fix
    return fix + _where_accepted(subject, target) if rule.support == "refused" else fix


def _finding(rule: Rule, fix: str, subjects: list[Subject], target: Target) -> Finding:
    # From 10.0 the tables are generated from the compiler's constraints; that breaking one is refused is inferred.
    generated = behaviour.TABLE_IS_GENERATED.on(target.rules) and rule.support == "refused"
    inferred = rule.inferred or generated or behaviour.BORROWS_TABLE.on(target.rules)
    severity: Severity = "note" if rule.support == "slow" else "warning"
    outcome = "accepted"
    if rule.support == "refused":
        severity, outcome = ("error", "refused") if target.flow == "tidlrt" else ("warning", "left to the Arm")
    forms = list(dict.fromkeys(map(_described, subjects)))
    message = f"{listed(forms, 6)}: {outcome} on {target.device.chip} {target.rules}. {rule.sentence}"
    return Finding(
        rule.id,
        severity,
        "inferred" if inferred else "documented",
        message + (" This rule is inferred." if inferred else ""),
        fix,
        rule.source,
        tuple(name for subject in subjects for name in subject.node.sources or (subject.node.name,)),
        risk=rule.support == "unsafe",
    )


def _described(subject: Subject) -> str:
    node = subject.node
    name = node.op.removesuffix("Pattern") if subject.from_onnx or node.op == "SiLU" else node.file_op
    if node.op in _WINDOWED:
        return f"{name} {subject.window}"
    if node.op == "Resize":
        return f"{name} from {shape_text(subject.shape[2:])} to {shape_text(subject.result[2:])}"
    return name


def _where_accepted(subject: Subject, target: Target) -> str:
    def accepts(release: Release, chip: str) -> bool:
        return all(rule.support != "refused" for rule in broken_rules(subject, release, chip))

    chip = target.device.chip
    if later := next((release for release in RELEASES if release > target.rules and accepts(release, chip)), None):
        return f" Release {later} accepts it."
    for release in dict.fromkeys((target.rules, RELEASES[-1])):
        if others := [other for other in CHIPS if accepts(release, other)]:
            return f" On release {release}, {', '.join(others)} would accept it."
    earlier = next((r for r in reversed(RELEASES) if r >= target.device.first_sdk and accepts(r, chip)), None)
    return f" Release {earlier} accepted it." if earlier else ""
