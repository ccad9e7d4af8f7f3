"""Check the options and the config against the model, the device and the release."""

from collections.abc import Iterator

from c7xsim.base.units import element_bits
from c7xsim.compiler.extraction import missing_names
from c7xsim.compiler.network import nth
from c7xsim.compiler.precision import is_automatic
from c7xsim.compiler.precision_scales import ASYMMETRIC_TYPES
from c7xsim.compiler.program import Layer
from c7xsim.compiler.support import deny_names
from c7xsim.compiler.target import Target
from c7xsim.findings import configs, modes
from c7xsim.findings.finding import Finding
from c7xsim.graph import layer_kinds as kinds
from c7xsim.graph.ir import Input
from c7xsim.graph.topology import tensor_named
from c7xsim.request import Request
from c7xsim.results.simulation import Build
from c7xsim.targets import behaviour
from c7xsim.targets.options import HIGH_THROUGHPUT, LOW_LATENCY
from c7xsim.targets.releases import RELEASES

_TRANSFORMER_OPS = ("MatMul", "LayerNormPattern", "LayerNormalization")


def release_findings(request: Request) -> Iterator[Finding]:
    """Report settings that the release or the device rules out for any network."""
    target = request.target
    device = target.device
    if target.sdk.series != target.rules:
        yield modes.RELEASE_UNLISTED.raised(sdk=target.sdk, rules=target.rules)
    if target.rules in device.skipped_sdks:
        yield _skipped_release(target)
    if target.sdk in device.patch_only_sdks:  # a user who names the patch knows of it
        yield modes.RELEASE_NEEDS_PATCH.raised(release=target.rules, chip=device.chip.upper())
    if target.bits == 32:
        yield modes.FLOAT_ON_PC_ONLY.raised()
    if target.options.scale_type in ASYMMETRIC_TYPES and not device.mma.asymmetric:
        yield configs.SCALE_TYPE_UNSUPPORTED.raised(scale_type=target.options.scale_type, device=device.name)
    ddr = device.figures["ddr.mts"]
    if "DDRFREQ_MHZ" in ddr.source:
        yield configs.DEVICE_CONFIG_DDR.raised(mts=ddr.value)


def _skipped_release(target: Target) -> Finding:
    device = target.device
    made = [release for release in RELEASES if release >= device.first_sdk and release not in device.skipped_sdks]
    earlier = [release for release in made if release < target.rules]
    later = [release for release in made if release > target.rules]
    others = " or ".join(map(str, earlier[-1:] + later[:1]))
    return modes.RELEASE_LACKS_DEVICE.raised(release=target.rules, chip=device.chip.upper(), others=others)


def config_findings(request: Request) -> Iterator[Finding]:
    """Report options that do not fit the model."""
    options = request.options
    known = tensor_named(request.network.source.model)
    yield from missing_names(options.features_16bit, known, "The list of 16-bit outputs")
    yield from missing_names(options.weights_16bit, known, "The list of 16-bit weights")
    yield from missing_names(options.allow, known, "The allow list")
    yield from missing_names(options.single_core_layers, known, "The list of single-core layers")
    yield from missing_names(options.height_split_layers, known, "The list of layers split by height")
    yield from missing_names(options.channel_split_layers, known, "The list of layers split by channel")
    if options.deny:
        yield from _deny_findings(request)
    yield from _newer_options(request)
    for index, entry in enumerate(request.network.model.inputs):
        yield from _channel_findings(request, index, entry)
        yield from _raw_input_findings(request, index, entry.name)


def _deny_findings(request: Request) -> list[Finding]:
    if request.target.flow == "tidlrt":
        return [configs.DENY_LIST_UNUSED.raised()]
    known: set[str] = set()
    for node in request.network.source.model.nodes:
        known.update(deny_names(node))
    return missing_names(request.options.deny, known, "The deny list")


def _newer_options(request: Request) -> Iterator[Finding]:
    target = request.target
    options = request.options
    used = {}
    if options.allow:
        used["allow_list:layer_name"] = behaviour.ALLOWS_BY_NAME
    if is_automatic(target):
        used["mixed_precision_factor"] = behaviour.MIXES_PRECISION_ITSELF
    node_names = {node.name for node in request.network.source.model.nodes}
    if target.flow == "osrt" and node_names.intersection(options.deny or ()):
        used["deny_list:layer_name"] = behaviour.DENIES_BY_NAME
    for key, trait in used.items():
        if not trait.on(target.rules):
            yield configs.OPTION_TOO_NEW.raised(key=key, first=trait.first_with(True), release=target.rules)


def _readers(request: Request, name: str) -> list[str]:
    """Return the file's nodes that read this input. Nodes that a reader or a rewrite added are looked through."""
    tensors = {name}
    readers: list[str] = []
    for node in request.network.model.nodes:
        if not tensors.isdisjoint(node.inputs):
            readers += node.sources
            if not node.sources:
                tensors.update(node.outputs)
    return readers


def _channel_findings(request: Request, index: int, entry: Input) -> Iterator[Finding]:
    said = nth(request.options.input_channels, index)
    if not said or not entry.is_image:
        return
    channels = request.shapes[entry.name][entry.axes[0]]
    if said != channels:
        yield configs.INPUT_CHANNELS.raised(
            _readers(request, entry.name), said=said, name=entry.name, channels=channels
        )


def _raw_input_findings(request: Request, index: int, name: str) -> Iterator[Finding]:
    options = request.options
    element_type = options.input_type or nth(options.input_types, index) or f"int{request.target.bits}"
    bits = element_bits(element_type)
    if bits > 16:
        return
    factor = nth(options.quant_factors, index)
    raw_type = nth(options.raw_types, index)
    is_converted = raw_type is not None and (raw_type != "float32" or factor)
    if options.raw_input and not is_converted:
        yield configs.RAW_INPUT_TYPE.raised(_readers(request, name), name=name, element_type=element_type)
    if factor:
        lowest = 0 if element_type.startswith("u") else -(2 ** (bits - 1))
        highest = lowest + 2**bits - 1
        yield configs.INPUT_RANGE.raised(
            _readers(request, name),
            name=name,
            element_type=element_type,
            factor=factor,
            low=lowest / factor,
            high=highest / factor,
            step=1 / factor,
        )


def mode_findings(build: Build) -> Iterator[Finding]:
    """Check that the release can run this network on several cores."""
    target = build.target
    if target.cores == 1:
        return
    release = target.rules
    if not behaviour.USES_SEVERAL_CORES.on(release):
        yield modes.MULTI_CORE_RELEASE.raised(release=release, first=behaviour.USES_SEVERAL_CORES.first_with(True))
    elif not target.splits_layers and target.options.inference_mode != LOW_LATENCY:
        if target.batch != target.cores and not behaviour.TAKES_SEVERAL_FRAMES_A_CORE.on(release):
            yield _wrong_batch(target, "the batch must equal the number of cores")
    elif target.options.inference_mode == HIGH_THROUGHPUT:
        yield _wrong_batch(target, "high-throughput mode needs a batch that is a multiple of the cores")
    else:
        yield from _shared_frame_findings(build)
    if target.splits_layers and target.high_res:
        yield modes.HIGH_RES_UNUSED.raised(cores=target.cores)


def _wrong_batch(target: Target, limit: str) -> Finding:
    return modes.MULTI_CORE_BATCH.raised(release=target.rules, limit=limit, cores=target.cores)


def _is_grouped(layer: Layer) -> bool:
    return layer.kind is kinds.CONV and layer.window.groups > 1 and bool(layer.nodes)


def _shared_frame_findings(build: Build) -> Iterator[Finding]:
    target = build.target
    release = target.rules
    if not behaviour.CORES_SHARE_A_FRAME.on(release):
        first = behaviour.CORES_SHARE_A_FRAME.first_with(True)
        limit = "cores cannot share one frame"
        yield modes.MULTI_CORE_SPLIT.raised(release=release, limit=limit, first=first, cores=target.cores)
    elif not behaviour.CORES_SHARE_ANY_CONVOLUTION.on(release):
        layers = build.compiled.program.layers
        grouped = [layer.nodes[0] for layer in layers if _is_grouped(layer)]
        if grouped or target.high_res or any(layer.bits == 16 for layer in layers):
            first = behaviour.CORES_SHARE_ANY_CONVOLUTION.first_with(True)
            limit = (
                "cores share a frame only at 8 bits, with no grouped convolution and no high-resolution optimisation"
            )
            yield modes.MULTI_CORE_SPLIT.raised(grouped, release=release, limit=limit, first=first, cores=target.cores)
    elif not behaviour.CORES_SHARE_A_TRANSFORMER.on(release):
        names = [node.name for node in build.compiled.graph.nodes if node.op in _TRANSFORMER_OPS]
        if names:
            yield modes.MULTI_CORE_TRANSFORMER.raised(names, release=release, cores=target.cores)
