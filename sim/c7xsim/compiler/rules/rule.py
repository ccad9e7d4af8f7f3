"""A rule is one public finding id. Its limits say what breaks it, on which releases and chips, and to what effect."""

from collections.abc import Callable
from functools import cache

from msgspec import Struct

from c7xsim.compiler.rules.subject import Subject
from c7xsim.findings.finding import Finding
from c7xsim.targets.releases import NEWEST, RELEASES, Release, parse_release
from c7xsim.targets.schema import Firmware

Fix = str | Callable[[Subject], str]  # a function, where the right advice depends on the node

TABLES = "edgeai-tidl-tools, supported_ops_rts_versions.md of each release (operators.md from 11.2)"
TRANSFORMERS = "edgeai-tidl-tools, tidl_fsg_vtfr.md"
SEEN_ON_9_0 = "TI's allowedNode.txt in github.com/sureshpurini/edgeai-tidl"

EVERY_RELEASE = "8.0-"
EVERY_OPERATOR = "*"
ONNX = ("onnx",)
TFLITE = ("tflite",)
ALL_BUT_TFLITE = ("onnx", "caffe")

CUT_THE_TAIL = (
    "No learned layer follows it: cut the graph before it, and do the rest in your application. "
    "If it decodes boxes, name the detection heads in a prototxt instead."
)


def unless_in_tail(advice: str) -> Fix:
    """Return a fix that gives `advice`, unless no learned layer follows the node and it is better cut off."""

    def fix(subject: Subject) -> str:
        return CUT_THE_TAIL if subject.is_in_tail else advice

    return fix


@cache
def releases_in(spans: str) -> tuple[Release, ...]:
    """Return the known releases within spans such as "9.1", "8.6-9.2", "10.0-" or "-9.0 11.0-"."""
    found = []
    for span in spans.split():
        first, dash, last = span.partition("-")
        oldest = parse_release(first) if first else RELEASES[0]
        newest = parse_release(last or NEWEST) if dash else oldest
        found += [release for release in RELEASES if oldest <= release <= newest]
    return tuple(found)


def _always(_: Subject) -> bool:
    return True


class Limit(Struct, frozen=True, kw_only=True, eq=False):
    """One line of TI's tables, or one thing that TI's compiler was seen to do."""

    releases: str  # as `releases_in` reads them
    until: str = ""  # the release or patch that lifts it, where that is known to the patch
    sentence: str
    when: Callable[[Subject], bool] = _always  # true of a node that is past the limit
    ops: str = ""  # these replace the rule's operators
    formats: tuple[str, ...] = ("onnx", "tflite", "caffe")
    lacks: str = ""  # the limit holds only on devices that lack this flag of Firmware
    has: str = ""  # the limit holds only on devices that have this flag of Firmware
    fix: Fix = ""  # this replaces the rule's fix
    source: str = TABLES
    inferred: bool = False

    def holds_on(self, release: Release, firmware: Firmware) -> bool:
        """Return whether this release has the limit on a device with this firmware."""
        if self.lacks and getattr(firmware, self.lacks):
            return False
        if self.has and not getattr(firmware, self.has):
            return False
        if self.until and release.includes(self.until):
            return False
        return release.series in releases_in(self.releases)


class Refused(Limit, frozen=True):
    """A limit past which the import tool fails, and the open-source runtimes leave the node to the Arm."""


class Unsafe(Limit, frozen=True):
    """A limit past which TIDL accepts the node, but a user's results were wrong."""


class Slow(Limit, frozen=True, kw_only=True, eq=False):
    """A limit past which TIDL accepts the node, but runs it slowly or has not validated it."""

    slowdown: str = ""  # the timing constant by which the kernel is slower, where TI gave a figure
    unaided_lookup: bool = False  # a look-up table is read without the hardware made for it


class Rule(Struct, frozen=True, kw_only=True, eq=False):
    id: str
    ops: str  # separated by spaces
    limits: tuple[Limit, ...]
    fix: Fix
    overrides: bool = False  # once it is broken, the node's other limits are not checked

    def matches(self, finding: Finding) -> bool:
        """Return whether this rule raised the finding."""
        return finding.id == self.id

    def ops_of(self, limit: Limit) -> list[str]:
        """Return the operators that one of this rule's limits applies to."""
        return (limit.ops or self.ops).split()


class Check(Struct, frozen=True):
    """One limit, with the rule that it belongs to."""

    rule: Rule
    limit: Limit

    @property
    def refuses(self) -> bool:
        return isinstance(self.limit, Refused)

    def fix_for(self, subject: Subject) -> str:
        """Return the advice for a node that is past this limit."""
        fix = self.limit.fix or self.rule.fix
        return fix if isinstance(fix, str) else fix(subject)
