"""Make the files that `fix` writes, and simulate them as `run` would."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.fixing.heads.postprocessing import append_detection
from c7xsim.fixing.package.deployment import Deployment, own_config
from c7xsim.fixing.package.import_config import import_config
from c7xsim.fixing.package.model_yaml import model_yaml
from c7xsim.fixing.remedies import simulate_with_remedies
from c7xsim.fixing.search.candidate import Candidate
from c7xsim.fixing.start import Start, whole_model
from c7xsim.graph.tails import box_decoding, outputs_before
from c7xsim.graph.topology import tensor_named
from c7xsim.request import Request
from c7xsim.results.fix import CONFIG_FILE, HEADS_FILE, IMPORT_FILE, MODEL_FILE
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options
from c7xsim.writers.onnx_model import to_onnx

Package = dict[str, str | bytes]


def package_of(asked: Request, start: Start, best: Candidate, runtime_options: Mapping[str, object]) -> Package:
    """Return the files by name. `asked` is the request as the user made it. Only an ONNX model is written."""
    package: Package = {}
    if start.whole.format == "onnx":
        package[MODEL_FILE] = _model_bytes(start, best)
    deployment = _deployment(asked, start, best, runtime_options)
    package[CONFIG_FILE] = model_yaml(deployment)
    package[IMPORT_FILE] = import_config(deployment)
    if start.heads_text:
        package[HEADS_FILE] = start.heads_text
    return package


def read_back(package: Package, config: str, options: Options) -> Result:
    """Simulate one of the package's configs as `run` would, so that no promised figure can drift from the files."""
    with TemporaryDirectory(prefix="c7xsim-") as name:
        folder = Path(name)
        for file, content in package.items():
            try:
                (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
            except OSError as error:
                raise InputError(f"{folder}: cannot write {file} there, to check it: {error.strerror}.") from None
        result = simulate_with_remedies(Request.read(folder / config, options))
    findings = []
    for finding in result.findings:
        message = finding.message.replace(f"{folder}/", "")
        findings.append(dataclasses.replace(finding, message=message))
    return dataclasses.replace(result, findings=tuple(findings))


def _model_bytes(start: Start, candidate: Candidate) -> bytes:
    proto = to_onnx(whole_model(start, candidate))
    if start.detector:
        append_detection(proto, start.detector)
    return bytes(proto.SerializeToString())


def _deployment(asked: Request, start: Start, best: Candidate, runtime_options: Mapping[str, object]) -> Deployment:
    source, whole = asked.network.source, start.whole
    request = replace(best.request, options=dataclasses.replace(best.request.options, exact=asked.options.exact))
    own = own_config(source)
    return Deployment(
        request=request,
        own=own,
        runtime_options=runtime_options,
        model_path=MODEL_FILE if whole.format == "onnx" else str(Path(whole.origin).resolve()),
        has_heads=bool(start.heads_text),
        deny=_deny_list(start, request),
        imported_inputs=tuple(entry.name for entry in whole.inputs) if request.options.input_names else (),
        imported_outputs=_imported_outputs(start, request),
        changes_outputs=any(change.alters_outputs for change in best.changes),
        device_config=_device_config(asked, own.setting("perfSimConfig")),
        keeps_own_widths=bool(own.settings) and source.options.bits == request.target.bits,
    )


def _imported_outputs(start: Start, request: Request) -> tuple[str, ...]:
    """Return where the import ends. TIDL-RT has no deny list, so a box decoding is cut off."""
    if start.decoding is None:
        tensors = tensor_named(start.whole)  # a node's name may not outlast a rewrite, but its output's does
        return tuple(tensors.get(name, name) for name in request.options.output_names or ())
    graph = pipeline.resize(request)
    decoding = box_decoding(graph)
    return outputs_before(graph, decoding) if decoding else graph.outputs


def _deny_list(start: Start, request: Request) -> tuple[str, ...]:
    deny = request.options.deny or ()
    if request.target.flow == "tidlrt" and start.decoding:  # the search saw the network without it
        deny += tuple(name for node in start.decoding.nodes for name in node.sources)
    return deny


def _device_config(asked: Request, as_typed: str) -> str:
    """Return the user's perfSimConfig by a path that holds from any folder, unless another device was chosen."""
    found = asked.network.source.options.device
    if not as_typed or not found:
        return as_typed
    return str(Path(found).resolve()) if found == asked.options.device else ""
