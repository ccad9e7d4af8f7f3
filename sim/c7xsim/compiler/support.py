"""Pass: judge every node by the release's rules and the user's deny and allow lists."""

from msgspec import Struct

from c7xsim.compiler.rule_findings import rule_findings
from c7xsim.compiler.rules import failed_checks
from c7xsim.compiler.rules.rule import Check, Slow
from c7xsim.compiler.rules.subject import Subject
from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding
from c7xsim.findings.subgraphs import DENIED
from c7xsim.graph.ir import Graph, Model, Node
from c7xsim.targets.releases import Release

_PATTERN_PARTS = {"SiLU": ("Sigmoid", "Mul"), "Shuffle": ("Reshape", "Transpose"), "GeluPattern": ("Erf",)}


class Support(Struct, frozen=True):
    refused: frozenset[Node]
    slow: dict[Node, list[Slow]]  # the limits that call each node slow
    findings: tuple[Finding, ...]


def judge(model: Model, graph: Graph, target: Target, wide_nodes: frozenset[str]) -> Support:
    """`wide_nodes` are those that the config puts at 16 bits."""
    release = _release_and_patch(target)
    refused = set()
    slow = {}
    findings = []
    failing: dict[Check, list[Subject]] = {}
    for node in graph.nodes:
        if _is_kept_on_arm(node, target):
            refused.add(node)
            findings.append(DENIED.raised(node.sources))
            continue
        bits = 16 if wide_nodes.intersection(node.sources) else target.bits
        subject = Subject(model, graph, node, bits, target.model_batch)
        failed = failed_checks(subject, release, target.device.firmware)
        refusals = [check for check in failed if check.refuses]
        if refusals:
            refused.add(node)
        else:
            slow[node] = [check.limit for check in failed if isinstance(check.limit, Slow)]
        for check in refusals or failed:
            failing.setdefault(check, []).append(subject)
    for check, subjects in failing.items():
        findings += rule_findings(check, subjects, target, release)
    return Support(frozenset(refused), slow, tuple(findings))


def deny_names(node: Node) -> tuple[str, ...]:
    """All that a deny list may call this node."""
    tflite_code = str(node.attrs.get("file_code", ""))
    return (*node.sources, *node.outputs, node.op, node.file_op, tflite_code, *_PATTERN_PARTS.get(node.op, ()))


def _release_and_patch(target: Target) -> Release:
    """A patch number means nothing where another release's rules stand in."""
    return target.sdk if target.sdk.series == target.rules else target.rules


def _is_kept_on_arm(node: Node, target: Target) -> bool:
    if target.flow != "osrt" or not node.sources:
        return False
    if target.options.allow:
        return set(target.options.allow).isdisjoint(node.sources + node.outputs)
    if target.options.deny:
        return not set(target.options.deny).isdisjoint(deny_names(node))
    return False
