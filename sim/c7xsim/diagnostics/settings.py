"""Faults in the options and the config, and each release's limits on modes."""

from collections.abc import Iterator

from c7xsim.base.units import element_bits
from c7xsim.compiler.extraction import missing_names
from c7xsim.compiler.network import nth
from c7xsim.compiler.support import deny_names
from c7xsim.findings.finding import Finding
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.topology import tensor_named
from c7xsim.request import Request
from c7xsim.results.build import Build
from c7xsim.targets import behaviour

_MULTI_CORE = "edgeai-tidl-tools, tidl_fsg_multi_c7x.md"
_RAW_INPUT = "TI's forum: a user's 10-channel float input, and another's fix"
_TRANSFORMER_OPS = ("MatMul", "LayerNormPattern", "LayerNormalization")


def release_findings(request: Request) -> Iterator[Finding]:
    target, opset = request.target, request.network.model.opset
    if target.sdk.series != target.rules:
        message = f"Release {target.sdk} is not one that c7xsim knows; the rules of {target.rules} are used."
        yield Finding(
            "release-unlisted", "note", "inferred", message, "Check the verdict against that release's notes."
        )
    if target.rules in target.device.skipped_sdks:
        source = "edgeai-tidl-tools, sdk_version_compatibility_table.md"
        yield Finding(
            "release-lacks-device",
            "warning",
            "documented",
            "TI made no release 11.0 for AM62A.",
            "Use 10.1 or 11.1.",
            source,
        )
    newest_opset = behaviour.NEWEST_OPSET.on(target.rules)
    if opset > newest_opset:
        message = f"The model has opset {opset}, and release {target.rules} lists opsets up to {newest_opset}."
        yield Finding(
            "opset-newer", "note", "documented", message, f"Export at opset {newest_opset}.", "TIDL release notes"
        )
    if target.bits == 32:
        message = "32 bits is floating point, which runs on the PC only. It checks a model's import, not a board."
        fix = "Compile at 8 or 16 bits (tensor_bits, or numParamBits and numFeatureBits)."
        yield Finding("float-on-pc-only", "error", "documented", message, fix, "edgeai-tidl-tools, debugging.md")
    ddr = target.device.figures["ddr.mts"]
    if "DDRFREQ_MHZ" in ddr.source:
        message = f"The device config sets DDR to {ddr.value:g} MT/s, which is not the rate of TI's board."
        yield Finding("device-config-ddr", "note", "computed", message, "Give your board's rate with --set ddr.mts=N.")


def config_findings(request: Request) -> Iterator[Finding]:
    options, whole = request.options, request.network.source.model
    known = tensor_named(whole)
    yield from missing_names(options.features_16bit, known, "The list of 16-bit outputs")
    yield from missing_names(options.weights_16bit, known, "The list of 16-bit weights")
    yield from missing_names(options.allow, known, "The allow list")
    if options.deny and request.target.flow == "tidlrt":
        message = "A deny list has no effect with the import tool, which cannot leave layers to the Arm."
        yield Finding("deny-list-unused", "note", "documented", message, "Use --flow osrt.", "TIDL import config keys")
    elif options.deny:
        yield from missing_names(
            options.deny, {name: name for node in whole.nodes for name in deny_names(node)}, "The deny list"
        )
    for index, entry in enumerate(request.network.model.inputs):
        said, has = (
            nth(options.input_channels, index),
            request.shapes[entry.name][entry.axes[0]] if entry.is_image else None,
        )
        if said and has and said != has:
            message = f"inNumChannels is {said}, but the input {entry.name} has {has} channels."
            yield Finding("input-channels", "error", "computed", message, f"Set inNumChannels to {has}.")
        yield from _raw_input_findings(request, index, entry.name)


def _raw_input_findings(request: Request, index: int, name: str) -> Iterator[Finding]:
    options = request.options
    element_type = options.input_type or nth(options.input_types, index) or f"int{request.target.bits}"
    bits, factor = element_bits(element_type), nth(options.quant_factors, index)
    if bits > 16:
        return
    raw_type = nth(options.raw_types, index)
    if options.raw_input and (raw_type is None or (raw_type == "float32" and not factor)):
        yield Finding(
            "raw-input-type",
            "warning",
            "field_report",
            f"The raw file for {name} is read as {element_type}, "
            "unless rawDataInElementType and inQuantFactor are both set. "
            "A file of floats then gives right results at 32 bits, and wrong ones at 8 or 16.",
            "If it holds floats, set rawDataInElementType = 6, "
            "and inQuantFactor to the largest integer over your largest value.",
            _RAW_INPUT,
        )
    if factor:
        low, high = (0, 2**bits - 1) if element_type.startswith("u") else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
        message = (
            f"{element_type} over an inQuantFactor of {factor:g} holds {low / factor:.3g} to {high / factor:.3g}, "
            f"in steps of {1 / factor:.3g}. Values of {name} outside that range do not fit."
        )
        fix = "If your values are larger, lower the factor or use a 16-bit input type."
        yield Finding("input-range", "note", "computed", message, fix, _RAW_INPUT)


def mode_findings(build: Build) -> Iterator[Finding]:
    target, nodes = build.target, build.compiled.graph.nodes
    if target.cores == 1:
        return

    def refusal(rule: str, message: str, fix: str, names: tuple[str, ...] = ()) -> Finding:
        return Finding(rule, "error", "documented", f"On release {target.rules}, {message}", fix, _MULTI_CORE, names)

    whole_frames = f"Use --batch {target.cores}, so that each core takes a whole frame."
    if not behaviour.USES_SEVERAL_CORES.on(target.rules):
        yield refusal(
            "multi-core-release", "a network runs on one core.", "Use 9.0 or later, or one network on each core."
        )
    elif not target.splits_layers:
        if not behaviour.TAKES_SEVERAL_FRAMES_A_CORE.on(target.rules) and target.batch != target.cores:
            yield refusal("multi-core-batch", "the batch must equal the number of cores.", whole_frames)
    elif target.options.inference_mode == 1:
        yield refusal(
            "multi-core-batch", "high-throughput mode needs a batch that is a multiple of the cores.", whole_frames
        )
    elif not behaviour.CORES_SHARE_A_FRAME.on(target.rules):
        yield refusal("multi-core-split", "cores cannot share one frame.", f"Use 9.1 or later. Or else: {whole_frames}")
    elif not behaviour.CORES_SHARE_ANY_CONVOLUTION.on(target.rules):
        layers = build.compiled.program.layers
        grouped = tuple(name for x in layers if x.kind is kinds.CONV and x.window.groups > 1 for name in x.nodes[:1])
        if grouped or target.high_res or any(layer.bits == 16 for layer in layers):
            limit = (
                "cores share a frame only at 8 bits, with no grouped convolution and no high-resolution optimisation."
            )
            yield refusal("multi-core-split", limit, "Use 9.2 or later.", grouped)
    elif not behaviour.CORES_SHARE_A_TRANSFORMER.on(target.rules) and (
        found := tuple(node.name for node in nodes if node.op in _TRANSFORMER_OPS)
    ):
        yield refusal("multi-core-transformer", "cores cannot share a frame of a transformer.", whole_frames, found)
    if target.splits_layers and target.high_res:
        message = (
            "High-resolution optimisation is not simulated while cores share a frame; "
            "how TIDL combines them is not published."
        )
        yield Finding("high-res-unused", "note", "computed", message, whole_frames)
