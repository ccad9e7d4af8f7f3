"""Run a network on some frames as TIDL would quantise it, with any list of 16-bit layers."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import onnx
from msgspec import Struct

from c7xsim import pipeline
from c7xsim.base.errors import InputError
from c7xsim.base.units import MIB
from c7xsim.compiler.driver import Compiled
from c7xsim.quantisation import instrumenting
from c7xsim.quantisation.channels import channel_axis_of
from c7xsim.quantisation.fidelity import Tensors, compare, parts_of
from c7xsim.quantisation.folding import folded_before
from c7xsim.quantisation.grids import UNROUNDED, WIDE_BITS, Grid, asymmetric_grid, symmetric_grid
from c7xsim.quantisation.instrumenting import Parameters
from c7xsim.quantisation.network import check_runnable, float_network
from c7xsim.quantisation.ranges import TensorRange, measure_ranges
from c7xsim.quantisation.runtime import Session
from c7xsim.quantisation.scheme import OUTLIER_SHARE, scheme_of
from c7xsim.quantisation.sites import Site, TensorSite, WeightSite, find_sites
from c7xsim.quantisation.weights import RoundedWeights, round_weights
from c7xsim.readers.frames import Frame, Frames, read_frames
from c7xsim.request import Request
from c7xsim.results.precision import OutputFidelity
from c7xsim.results.simulation import Result
from c7xsim.targets.options import Options

_FRAMES_TO_HOLD_OUT = 12  # with fewer, half of them would calibrate too poorly to be fair
_MOST_MEASURING_FRAMES = 32
_MOST_FRAMES = 200
_KEPT_OUTPUT_BYTES = 256 * MIB


class Emulation(Struct, frozen=True, eq=False):
    """The network with one list of 16-bit layers: its simulated time, and where it rounds."""

    result: Result
    compiled: Compiled
    sites: tuple[Site, ...]

    @property
    def invoke_ms(self) -> float:
        assert self.result.latency_ms
        return self.result.latency_ms.invoke


def frames_for(request: Request, folder: Path) -> Frames:
    """Read a folder's frames at the request's size, normalised as its options say."""
    check_runnable(request.network.source.model)
    most = min(2 * max(scheme_of(request.target).calibration_frames, _FRAMES_TO_HOLD_OUT), _MOST_FRAMES)
    return read_frames(folder, request.network.model.inputs, request.shapes, request.options, most)


def holds_out(frames: Frames) -> bool:
    """Tell whether there are enough frames for them to calibrate and measure by turns."""
    return len(frames.values) >= _FRAMES_TO_HOLD_OUT


def calibration_frames(request: Request, frames: Frames) -> Sequence[Frame]:
    """Return the frames that calibrate."""
    turns = frames.values[::2] if holds_out(frames) else frames.values
    return turns[: scheme_of(request.target).calibration_frames]


def worst_snr_db(outputs: Sequence[OutputFidelity]) -> float:
    """Return the signal-to-noise ratio of the worst output, or of the worst part of one."""
    return min(output.snr_db for output in outputs)


class Emulator:
    """This emulates one model on one device, and keeps what all its 16-bit lists share.

    It measures against the model's own float outputs, on frames from `frames_for`. `on_run` is called after each run
    of the network on a frame.
    """

    def __init__(self, request: Request, frames: Frames, on_run: Callable[[], None] = lambda: None) -> None:
        # TIDL's own choice of 16-bit layers cannot be known, and the search takes its place.
        self.request = request.changed(Options(mixed_precision_factor=1))
        self.scheme = scheme_of(request.target)
        self.frames = frames
        self._on_run = on_run
        self._ranges: dict[str, TensorRange] = {}
        self._weights: dict[tuple[str, int], RoundedWeights] = {}
        self._session: tuple[object, Session] | None = None

        result = pipeline.simulate(self.request)
        compiled = _compiled(result)
        if compiled is None:
            raise _not_compilable(result, request)
        had_surgery = compiled.model is not request.network.model
        self.network = float_network(request.with_model(compiled.model) if had_surgery else request)
        self.calibrating = calibration_frames(request, frames)
        self.measuring = self._measuring_frames()
        self._wanted = self._float_outputs()
        self._parts = parts_of(self.network, self._wanted)
        self.as_asked = self._emulation(result, compiled)

    def with_options(self, changes: Options) -> Emulation | None:
        """Compile and time the model with other widths. Return None if it then fails, and did not before."""
        result = pipeline.simulate(self.request.changed(changes))
        compiled = _compiled(result)
        if compiled is None or (result.verdict == "fails" and self.as_asked.result.verdict != "fails"):
            return None
        return self._emulation(result, compiled)

    def measure(
        self, emulation: Emulation, only: Collection[Site] | None = None, frame_count: int | None = None
    ) -> tuple[OutputFidelity, ...]:
        """Compare the outputs with float. With `only`, all the other sites are left unrounded."""
        parameters = self._parameters(emulation, only)
        session = self._session_for(emulation, parameters)
        got = (session.run(frame | parameters) for frame in self._counted(self.measuring[:frame_count]))
        return compare(self._parts, self._wanted, got)

    def snr_db(self) -> float:
        """Return the worst output's signal-to-noise ratio with the request's own options."""
        return worst_snr_db(self.measure(self.as_asked))

    def to_onnx(self, emulation: Emulation) -> onnx.ModelProto:
        """Return the quantised network as a model that any runtime can run."""
        return instrumenting.with_fixed_parameters(self.network.proto, emulation.sites, self._parameters(emulation))

    @property
    def has_own_scales(self) -> bool:
        """Tell whether a QDQ model's scales are in use."""
        return self.scheme.keeps_own_scales and bool(self.network.own_grids)

    def range_of(self, tensor: str) -> TensorRange | None:
        """Return what calibration found in a tensor, if it is rounded or feeds a product."""
        return self._ranges.get(tensor)

    def input_range_of(self, site: WeightSite) -> TensorRange | None:
        """Return what calibration found in the input of the site's layer, if that is a product."""
        return self._ranges.get(self._input_of(site)) if site.is_product else None

    @cached_property
    def measured_ranges(self) -> dict[str, TensorRange]:
        """Return what the rounded tensors hold on the frames that measure, which may be more than calibration saw."""
        axes = {site.tensor: site.channel_axis for site in self.as_asked.sites if isinstance(site, TensorSite)}
        return measure_ranges(self.network, self._counted(self.measuring), axes) if axes else {}

    def grid_of(self, site: TensorSite) -> Grid:
        """Return the values that the tensor is rounded to."""
        if site.own_grid:
            return site.own_grid
        found = self._ranges[site.tensor]
        if site.asymmetric:
            return asymmetric_grid(found.least, found.greatest, site.bits)
        power_of_two = not self.scheme.asymmetric or site.bits == WIDE_BITS
        return symmetric_grid(found.least, found.greatest, site.bits, power_of_two)

    def weights_of(self, site: WeightSite) -> RoundedWeights:
        """Return the layer's rounded weights."""
        key = site.tensor, site.bits
        if key not in self._weights:
            self._weights[key] = round_weights(site, self.network, self.scheme, self.input_range_of(site))
        return self._weights[key]

    def _input_of(self, site: WeightSite) -> str:
        source, _ = folded_before(site, self.network.graph)
        return source

    def _emulation(self, result: Result, compiled: Compiled) -> Emulation:
        sites = find_sites(self.network, compiled, self.scheme, self.frames.pixel_inputs)
        self._calibrate(sites)
        return Emulation(result, compiled, tuple(sites))

    def _measuring_frames(self) -> Sequence[Frame]:
        """Return the frames to measure on, of which there are fewer if their float outputs would fill the memory."""
        output_bytes = 4 * sum(self.network.graph.tensors[name].elements for name in self.network.judged)
        most = max(min(_KEPT_OUTPUT_BYTES // output_bytes, _MOST_MEASURING_FRAMES), 2)
        return (self.frames.values[1::2] if holds_out(self.frames) else self.frames.values)[:most]

    def _counted(self, frames: Sequence[Frame]) -> Iterator[Frame]:
        for frame in frames:
            yield frame
            self._on_run()

    def _float_outputs(self) -> list[Tensors]:
        origin = self.network.model.origin
        session = Session(self.network.proto, self.network.judged, origin)
        wanted: list[Tensors] = []
        for frame in self._counted(self.measuring):
            wanted.append({name: values.copy() for name, values in session.run(frame).items()})
            for name, values in wanted[-1].items():
                if not np.isfinite(values).all():
                    raise InputError(
                        f"{origin}: even in float, {name} is not finite on the frames of "
                        f"{self.frames.folder}. Check that they are normalised as the network expects."
                    )
        return wanted

    def _calibrate(self, sites: Sequence[Site]) -> None:
        """Measure the ranges that these sites need, unless that is done."""
        products = [site for site in sites if isinstance(site, WeightSite) and site.is_product]
        axes = {self._input_of(site): channel_axis_of(site.node) for site in products}
        axes = {name: axis for name, axis in axes.items() if self.network.is_float(name)}
        with_means = set(axes) if self.scheme.bias_correction else set()
        axes |= {site.tensor: site.channel_axis for site in sites if isinstance(site, TensorSite)}
        missing = {name: axis for name, axis in axes.items() if name not in self._ranges}
        if missing:
            outlier_share = OUTLIER_SHARE if self.scheme.clips_activations else 0
            frames = self._counted(self.calibrating)
            self._ranges |= measure_ranges(self.network, frames, missing, with_means, outlier_share)

    def _parameters(self, emulation: Emulation, only: Collection[Site] | None = None) -> Parameters:
        parameters: Parameters = {}
        for site in emulation.sites:
            is_rounded = only is None or site in only
            if isinstance(site, TensorSite):
                parameters |= instrumenting.grid_parameters(site, self.grid_of(site) if is_rounded else UNROUNDED)
                continue
            weights = self.weights_of(site)
            if is_rounded:
                parameters |= instrumenting.weight_parameters(site, weights.values, weights.shift)
            else:
                no_shift = None if weights.shift is None else np.zeros_like(weights.shift)
                parameters |= instrumenting.weight_parameters(site, weights.unrounded, no_shift)
        return parameters

    def _session_for(self, emulation: Emulation, parameters: Parameters) -> Session:
        """Return a session for this 16-bit list. All lists share one, unless 16 bits move a layer to the Arm."""
        readers = [site.readers for site in emulation.sites if isinstance(site, TensorSite)]
        structure = list(parameters), readers
        if self._session is None or self._session[0] != structure:
            proto = instrumenting.with_open_parameters(self.network.proto, emulation.sites, parameters)
            self._session = structure, Session(proto, self.network.judged, self.network.model.origin)
        return self._session[1]


def _compiled(result: Result) -> Compiled | None:
    if result.latency_ms is None or result.detail is None or result.detail.build is None:
        return None
    return result.detail.build.compiled


def _not_compilable(result: Result, request: Request) -> InputError:
    error = next(finding for finding in result.findings if finding.severity == "error")
    where = f"{result.device} with SDK {result.sdk}"
    return InputError(
        f"{request.network.model.origin}: it does not compile for {where}, so there are no layers to emulate. "
        f"{error.message} {error.fix}"
    )
