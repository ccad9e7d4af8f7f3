"""The decoding that a cut removes, as a model of its own for the application to run on the Arm."""

from contextlib import suppress

import numpy as np
import onnx
from msgspec import Struct
from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.compiler.network import Network
from c7xsim.fixing.heads.arm_tail import PARTING
from c7xsim.fixing.proving.comparison import RunError, Runner
from c7xsim.fixing.search.steps import context_of
from c7xsim.graph.infer import NodeError
from c7xsim.graph.ir import Input, Model, read_by
from c7xsim.graph.pinning import pinned
from c7xsim.graph.topology import needed_nodes
from c7xsim.readers.source import Source
from c7xsim.request import Request
from c7xsim.results.fix import DECODER_FILE
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options
from c7xsim.transforms.applying import apply_sites
from c7xsim.uncertainty.change import TimeChange, change_between
from c7xsim.writers.onnx_model import to_onnx
from c7xsim.writers.opsets import OpsetError

_TOLERANCE = 1e-4


class Decoder(Struct, frozen=True):
    """What follows a network's heads, and the whole network that it was cut from."""

    model: Model
    whole: Model


class ArmTime(Struct, frozen=True):
    """The decoding's time for all the frames of a call, and its likely range."""

    ms: float
    low_ms: float
    high_ms: float


def decoder_of(request: Request, whole: Model, heads: tuple[str, ...]) -> Decoder | None:
    """Return the part of `whole` that follows these tensors, or None if nothing does or it cannot be written."""
    if whole.format != "onnx":
        return None
    try:
        graph = request.network.with_model(whole).at(request.shapes)
    except (NodeError, InputError):
        return None
    whole = pinned(whole, graph)
    outputs = tuple(name for name in whole.outputs if name not in heads)
    nodes = needed_nodes(whole.nodes, outputs, given=heads)
    read = set(read_by(nodes))
    inputs = []
    for name in (*heads, *graph.inputs):
        if name in read:
            inputs.append(Input(name, graph.tensors[name].shape, graph.tensors[name].dtype))
    if not inputs:
        return None
    return Decoder(
        _with_scores_apart(replace(whole, nodes=nodes, inputs=tuple(inputs), outputs=outputs), request), whole
    )


def _with_scores_apart(model: Model, request: Request) -> Model:
    """Spare the Arm two copies of every score, where the decoding joins them to the boxes only to part them."""
    context = context_of(_on_arm(model, request))
    sites = PARTING.sites(context)
    return apply_sites(context, sites).model if sites else model


def _on_arm(model: Model, request: Request) -> Request:
    types = tuple(entry.dtype for entry in model.inputs)
    options = Options(sdk=request.target.sdk, overrides=request.options.overrides, max_subgraphs=0, input_types=types)
    return Request(Network.of(Source(DECODER_FILE, model, Options())), options, request.description)


def time_on_arm(decoder: Decoder, request: Request) -> ArmTime | None:
    """Simulate the decoding under ONNX Runtime on the device's Arm. Return None if it cannot be timed."""
    result = pipeline.simulate(_on_arm(replace(decoder.model, ir_version=0), request))
    if result.latency_ms is None or result.latency_range_ms is None:
        return None
    calls = request.target.batch / request.target.model_batch
    return ArmTime(*(round(calls * time_ms, 6) for time_ms in (result.latency_ms.invoke, *result.latency_range_ms)))


def change_with_decoding(before: Result, after: Result, decoding: ArmTime | None) -> TimeChange:
    """Compare two timed results, with any decoding after the second. That widens the range by all of its own."""
    change = change_between(before, after)
    if decoding is None or before.latency_ms is None:
        return change
    before_ms = before.latency_ms.invoke
    low, high = change.range
    return TimeChange(
        change.fraction + decoding.ms / before_ms,
        (low + decoding.low_ms / before_ms, high + decoding.high_ms / before_ms),
    )


def decoder_bytes(decoder: Decoder, trunk: Model) -> bytes:
    """Write the decoding, at the trunk's opset if it can be, since the same ONNX Runtime must load both."""
    with suppress(OpsetError):
        alike = replace(decoder.model, opset=trunk.opset, ir_version=trunk.ir_version)
        return bytes(to_onnx(alike).SerializeToString())
    return bytes(to_onnx(decoder.model).SerializeToString())


def prove_decoder(decoder: Decoder, written: bytes, reference: onnx.ModelProto) -> None:
    """Raise InputError unless the written file turns the reference's heads into the reference's outputs.

    Both get the very same heads, so a near tie between two scores cannot reorder the boxes.
    """
    heads = [entry.name for entry in decoder.model.inputs]
    outputs = decoder.model.outputs
    random = np.random.default_rng(0)
    try:
        original = Runner(reference, [*heads, *outputs])
        decoding = Runner(onnx.load_from_string(written), outputs)
        for brightest in (1, 255):
            feeds = {entry.name: random.uniform(0, brightest, entry.shape) for entry in decoder.whole.inputs}  # type: ignore[arg-type]
            wanted = original.run(feeds)
            got = decoding.run(wanted)
            for name in outputs:
                is_alike = wanted[name].shape == got[name].shape
                if not is_alike or not np.allclose(got[name], wanted[name], _TOLERANCE, _TOLERANCE, equal_nan=True):
                    raise RunError(f"its output {name} differs")
    except RunError as error:
        problem = f"c7xsim cannot write its decoding with the same values: {error}"
        raise InputError(f"{decoder.whole.origin}: {problem}. Nothing was written.") from None
