"""Failures that users have reported, or that TI's release notes list. A user's has no confirmed cause.

A report puts the verdict at risk only on the chip and release where it was seen. It is a note on releases of that chip
that nothing sets apart from that one.
"""

from collections.abc import Callable, Iterator

from msgspec import Struct

from c7xsim.base.errors import Option
from c7xsim.compiler.rules.activations import without_lookup
from c7xsim.compiler.rules.rule import EVERY_RELEASE, releases_in
from c7xsim.diagnostics import field_patterns as patterns
from c7xsim.findings.finding import Finding
from c7xsim.results.simulation import Build
from c7xsim.targets.releases import Release

_BEAGLEBONE = "github.com/QuangVinhMSC/Setup-BeagleBone-AI64-to-use-yolo-obb-26"
_ADAS = "github.com/Mohamed-Khalid1/beaglebone-ai64-adas"
_MO_62A = "github.com/inhandnet/mo-62a"

Wording = Callable[[Build, list[str]], str]  # takes the build and the nodes that matched


class FieldReport(Struct, frozen=True, kw_only=True):
    id: str
    chips: str  # separated by spaces
    release: str
    what_happened: str
    pattern: Callable[[Build], list[str]]
    fix: str | Wording
    source: str
    risk: bool = True  # otherwise it leaves the verdict as it is
    listed_by_ti: bool = False  # it is a fault in TI's release notes, and not a user's report
    also_risks: str = ""  # releases that cannot have been better
    noted_on: str = ""  # releases of that chip on which nothing is known either way
    ran_on: str = ""  # the first release on which the pattern was seen to work
    detail: Wording | None = None  # a sentence on how this network matches

    def matches(self, finding: Finding) -> bool:
        """Return whether this report raised the finding."""
        return finding.id == self.id


def _without_sigmoids(build: Build, names: list[str]) -> str:
    subjects = [subject for subject in patterns.offloaded(build, "Sigmoid", "SiLU") if subject.node.name in names]
    first_needing: dict[str, str] = {}
    for subject in subjects:
        first_needing.setdefault(without_lookup(subject), subject.node.name)
    if len(first_needing) == 1:
        return without_lookup(subjects[0])
    return " ".join(f"For {name} and similar nodes: {fix}" for fix, name in first_needing.items())


def _where_tensors_lie(build: Build, names: list[str]) -> str:
    return f"Here {patterns.whereabouts(build.plan, names)}."


HIGH_RESOLUTION = FieldReport(
    id="field-high-resolution",
    chips="tda4vm",
    release="8.2",
    noted_on=EVERY_RELEASE,
    what_happened="a network with a 3x3 stride-1 average pool and a channel shuffle ran at 320x512, but at "
    "512x1024 ran only in PC emulation; without those two layers it ran on the board",
    pattern=patterns.spilled_pool_and_shuffle,
    detail=_where_tensors_lie,
    fix="Remove or replace the two layers (a depthwise convolution can do the pool, a 1x1 convolution the shuffle).",
    source="TI's forum: Not able to infer high resolution images on target",
)

REPORTS = (
    FieldReport(
        id="field-batch-result",
        chips="tda4vm",
        release="8.1",
        also_risks="8.0",
        ran_on="8.2",
        what_happened="a batch of 2 through the open-source runtimes returned one result",
        pattern=patterns.batch_through_runtime,
        fix="Use a batch of 1.",
        source="edgeai-tidl-tools tracker",
    ),
    FieldReport(
        id="field-sigmoid-hang",
        chips="tda4vm",
        release="8.2",
        noted_on="-9.2",
        ran_on="10.0",
        what_happened="a Sigmoid after a convolution compiled, then hung the board's first run, at 8 and at 16 bits",
        pattern=patterns.sigmoid_after_conv,
        fix=_without_sigmoids,
        source=_BEAGLEBONE,
    ),
    FieldReport(
        id="field-shared-output-hang",
        chips="tda4vm",
        release="8.2",
        noted_on="-9.2",  # its user thought that it might be the Sigmoid's hang again
        what_happened="a convolution whose output both left the subgraph and fed another convolution hung the board "
        "at set-up",
        pattern=patterns.conv_leaving_and_feeding,
        fix="Export that output through an identity 3x3 depthwise convolution.",
        source=_BEAGLEBONE,
    ),
    HIGH_RESOLUTION,
    FieldReport(
        id="field-depthwise-7x7",
        chips="am62a am67a am68a am69a j742s2",
        release="-9.1",
        ran_on="9.2",
        listed_by_ti=True,
        what_happened="a 7x7 depthwise convolution gives wrong output if it has more channels than the MMA's width "
        "over the kernel's rows",
        pattern=patterns.wide_7x7_depthwise,
        fix=f"Keep it on the Arm, with {Option('deny')} and its name; or use a smaller kernel, and retrain.",
        source="edgeai-tidl-tools, release 09_02_06_00, TIDL-2950",
    ),
    FieldReport(
        id="field-matmul-of-variables",
        chips="tda4vm am62a am67a am68a am69a j742s2",
        release="-9.1",
        ran_on="9.2",
        listed_by_ti=True,
        risk=False,
        what_happened="a MatMul of two computed tensors can go wrong, in ways that TI does not describe",
        pattern=patterns.matmul_of_variables,
        fix="Compare the board's output with the float model's.",
        source="edgeai-tidl-tools, release 09_02_06_00, TIDL-3874",
    ),
    FieldReport(
        id="field-softmax-create",
        chips="tda4vm",
        release="10.0",
        noted_on="-10.1",
        ran_on="11.0",
        what_happened="a Softmax over a feature map ran on the PC, but the board failed to create the network",
        pattern=patterns.softmax_of_planes,
        fix=f"Keep it on the Arm, with {Option('deny', 'Softmax')} (deny_list:layer_type); that took 0.3 ms.",
        source=_BEAGLEBONE,
    ),
    FieldReport(
        id="field-large-fc-reset",
        chips="tda4vm",
        release="11.0",
        noted_on=EVERY_RELEASE,
        what_happened="a fully connected layer of 2048 x 91224 reset the board on loading",
        pattern=patterns.huge_fc,
        fix="Keep it on the Arm (about 154 ms there), or factor it into smaller layers.",
        source=_ADAS,
    ),
    FieldReport(
        id="field-attention-compile-hang",
        chips="tda4vm",
        release="11.0",
        noted_on=EVERY_RELEASE,
        what_happened="channel attention (MatMul, ReduceMax, Expand, Sub, Softmax) hung the compiler",
        pattern=patterns.channel_attention,
        fix="Remove the block, and retrain.",
        source=_ADAS,
    ),
    FieldReport(
        id="field-depth-to-space-hang",
        chips="tda4vm",
        release="11.0",
        noted_on="11.0-",  # TI's earlier tables advise this very form
        what_happened="a 1x1 convolution followed by DepthToSpace hung the importer (tools 11_00_06_00)",
        pattern=patterns.depth_to_space_after_pointwise_conv,
        fix="Write the pair as one transposed convolution, whose kernel and stride are the block; "
        f"or keep it on the Arm, with {Option('deny', 'DepthToSpace')}.",
        source=_ADAS,
    ),
    FieldReport(
        id="field-deconv-shapes",
        chips="tda4vm",
        release="11.0",
        risk=False,
        what_happened="a ConvTranspose in a file with no stored shapes was refused for an unknown dimension",
        pattern=patterns.deconv_without_shapes,
        fix="Run ONNX shape inference on the file first.",
        source=_ADAS,
    ),
    FieldReport(
        id="field-silu-init",
        chips="am62a",
        release="11.2",
        noted_on="11.1-",  # from which a SiLU is one layer
        what_happened="an 8-bit SiLU after a convolution compiled, but failed to initialise on the board",
        pattern=patterns.silu_after_conv_at_8_bits,
        fix="Replace it with ReLU and retrain. AM68A passes the same tests.",
        source=_MO_62A,
    ),
    FieldReport(
        id="field-16-bit-hang",
        chips="am62a",
        release="11.2",
        risk=False,
        what_happened="YOLOX-nano hung on loading at 16 bits, and ran at 8; it was not narrowed to a layer",
        pattern=patterns.all_16_bit,
        fix="If loading hangs, try 8 bits, with 16 only where needed.",
        source=_MO_62A,
    ),
)


def field_findings(build: Build) -> Iterator[Finding]:
    """Return the reports that this network resembles, on this chip."""
    release = build.target.rules
    for report in REPORTS:
        is_seen_here = release in releases_in(f"{report.release} {report.also_risks}")
        is_of_interest = is_seen_here or release in releases_in(report.noted_on)
        if build.target.device.chip not in report.chips.split() or not is_of_interest:
            continue
        names = report.pattern(build)
        if names:
            yield _finding(report, build, names, is_seen_here)


def was_seen_working(finding_id: str, chip: str, release: Release) -> bool:
    """Return whether a user saw the reported pattern work on this release or an earlier one."""
    for report in REPORTS:
        if report.id == finding_id and chip in report.chips.split() and report.ran_on:
            return release.includes(report.ran_on)
    return False


def _finding(report: FieldReport, build: Build, names: list[str], is_seen_here: bool) -> Finding:
    chip = build.target.device.chip
    if report.listed_by_ti:
        sentences = [f"TI lists a fault of {chip} before release {report.ran_on}: {report.what_happened}."]
    else:
        sentences = [f"On {chip} {report.release}, {report.what_happened}."]
        sentences.append("This network resembles that one, but the cause is not known.")
    if not is_seen_here:
        sentences.append(f"Nothing shows whether release {build.target.rules} does the same.")
    if report.detail:
        sentences.append(report.detail(build, names))
    fix = report.fix if isinstance(report.fix, str) else report.fix(build, names)
    if report.listed_by_ti:
        fix += f" Or use release {report.ran_on}, in which TI lists it as mended."
    elif report.ran_on:
        fix += f" Or use release {report.ran_on}, where the pattern is known to work."
    is_risk = report.risk and is_seen_here
    return Finding(
        id=report.id,
        severity="warning" if is_risk or report.listed_by_ti else "note",
        evidence="documented" if report.listed_by_ti else "field_report",
        message=" ".join(sentences),
        fix=fix,
        source=report.source,
        nodes=tuple(filter(None, names)),
        risk=is_risk,
    )
