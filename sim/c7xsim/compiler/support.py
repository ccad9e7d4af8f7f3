"""Pass: judge every node by the release's rules and the deny and allow lists, and explain each broken limit."""

from collections.abc import Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import listed, shape_text
from c7xsim.compiler.rules import RULES, failed_checks
from c7xsim.compiler.rules.rule import Check, Slow, Unsafe
from c7xsim.compiler.rules.subject import Subject
from c7xsim.compiler.target import Target
from c7xsim.findings.finding import Finding, Severity
from c7xsim.findings.subgraphs import DENIED, NO_KERNEL
from c7xsim.graph.ir import Graph, Model, Node
from c7xsim.targets import behaviour
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device, chip_names
from c7xsim.targets.releases import NEWEST, RELEASES, Release
from c7xsim.targets.schema import Device

_PATTERN_PARTS = {"SiLU": ("Sigmoid", "Mul"), "Shuffle": ("Reshape", "Transpose"), "GeluPattern": ("Erf",)}
_WINDOWED = ("Conv", "ConvTranspose", "MaxPool", "AveragePool")
_MOST_FORMS = 6
_REFUSAL_IDS = frozenset([NO_KERNEL.id, *(rule.id for rule in RULES)])


class Support(Struct, frozen=True):
    refused: frozenset[Node]
    slow: dict[Node, list[Slow]]  # the limits that call each node slow
    findings: tuple[Finding, ...]


def judge(model: Model, graph: Graph, target: Target, wide_nodes: frozenset[str]) -> Support:
    """Find the nodes that are refused or slow. `wide_nodes` are those that the config puts at 16 bits."""
    release = _release_and_patch(target)
    refused = set()
    slow = {}
    findings = []
    failing: dict[Check, list[Subject]] = {}
    for node in graph.nodes:
        if _is_kept_on_arm(node, target):
            refused.add(node)
            findings.append(DENIED.raised(node.sources + node.absorbed))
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
        findings += _rule_findings(check, subjects, target, release)
    return Support(frozenset(refused), slow, tuple(findings))


def is_refusal(finding: Finding) -> bool:
    """Tell whether the finding names nodes that are on the Arm because of what they are."""
    return finding.severity == "warning" and finding.id in _REFUSAL_IDS


def deny_names(node: Node) -> tuple[str, ...]:
    """Return all that a deny list may call this node."""
    tflite_code = str(node.attrs.get("file_code", ""))
    return (*node.sources, *node.outputs, node.op, node.file_op, tflite_code, *_PATTERN_PARTS.get(node.op, ()))


def _release_and_patch(target: Target) -> Release:
    """Return the release to judge by. Its patch is dropped where another release's rules stand in."""
    return target.sdk if target.sdk.series == target.rules else target.rules


def _is_kept_on_arm(node: Node, target: Target) -> bool:
    if target.flow != "osrt" or not node.sources:
        return False
    if target.options.allow:
        return set(target.options.allow).isdisjoint(node.sources + node.outputs)
    if target.options.deny:
        return not set(target.options.deny).isdisjoint(deny_names(node))
    return False


def _rule_findings(check: Check, subjects: list[Subject], target: Target, release: Release) -> Iterator[Finding]:
    """Return one finding for each fix that these nodes need."""
    needing: dict[str, list[Subject]] = {}
    for subject in subjects:
        fix = check.fix_for(subject)
        if check.refuses:
            fix = f"{fix} {_where_accepted(subject, target.device, release)}".strip()
        needing.setdefault(fix, []).append(subject)
    for fix, alike in needing.items():
        yield _finding(check, fix, alike, target)


def _finding(check: Check, fix: str, subjects: list[Subject], target: Target) -> Finding:
    forms = list(dict.fromkeys(map(_described, subjects)))
    outcome = _outcome(check, target, listed(forms, _MOST_FORMS))
    message = f"On {target.device.chip} {target.rules}, TIDL {outcome}. {check.limit.sentence}"
    is_inferred = _is_inferred(check, target.rules)
    if is_inferred:
        message += " This rule is inferred."
    names: list[str] = []
    for subject in subjects:
        names += subject.node.sources or [subject.node.name]
    return Finding(
        id=check.rule.id,
        severity=_severity(check, target),
        evidence="inferred" if is_inferred else "documented",
        message=message,
        fix=fix,
        source=check.limit.source,
        nodes=tuple(names),
        risk=isinstance(check.limit, Unsafe),
    )


def _outcome(check: Check, target: Target, nodes: str) -> str:
    if not check.refuses:
        return f"accepts {nodes}"
    return f"refuses {nodes}" if target.flow == "tidlrt" else f"leaves {nodes} to the Arm"


def _severity(check: Check, target: Target) -> Severity:
    if isinstance(check.limit, Slow):
        return "note"
    return "error" if check.refuses and target.flow == "tidlrt" else "warning"


def _is_inferred(check: Check, release: Release) -> bool:
    """A generated table lists the compiler's constraints, and does not say that breaking one is refused."""
    is_read_as_refusal = check.refuses and behaviour.TABLE_IS_GENERATED.on(release)
    return check.limit.inferred or is_read_as_refusal or behaviour.BORROWS_TABLE.on(release)


def _described(subject: Subject) -> str:
    node = subject.node
    name = node.file_op
    if subject.format == "onnx" or node.op == "SiLU":
        name = node.op.removesuffix("Pattern")
    if node.op in _WINDOWED:
        return f"{name} {subject.window}"
    if node.op == "Resize":
        return f"{name} from {shape_text(subject.shape[2:])} to {shape_text(subject.result[2:])}"
    return name


def _where_accepted(subject: Subject, device: Device, release: Release) -> str:
    """Say what would accept the node as it is: ONNX, a later release, another chip, or an earlier one."""
    as_onnx = replace(subject, node=replace(subject.node, file_op=""))
    if subject.format == "tflite" and _accepts(as_onnx, device, release):
        return "Or export the model to ONNX: TI's ONNX table accepts this node."
    if release != release.series and _accepts(subject, device, release.series):
        return f"The latest patch of {release.series} accepts it."
    for other in RELEASES:
        if other > release and _accepts(subject, device, other):
            return f"Release {other} accepts it."
    for other in (release, NEWEST):
        chips = [chip.name for chip in _chips() if _accepts(subject, chip, other)]
        if chips:
            return f"On release {other}, {', '.join(chips)} would accept it."
    for other in reversed(RELEASES):
        if other < release and _accepts(subject, device, other):
            return f"Release {other} accepted it."
    return ""


def _accepts(subject: Subject, device: Device, release: Release) -> bool:
    if release.series < device.first_sdk or release.series in device.skipped_sdks:
        return False
    return not any(check.refuses for check in failed_checks(subject, release, device.firmware))


@cache
def _chips() -> list[Device]:
    return [build_device(built_in(name)) for name in chip_names()]
