"""Turn a table's rows and boards' layer traces into evidence."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from c7xsim.base.errors import InputError, errors_placed_at
from c7xsim.calibration.evidence import Case, Evidence, Observation, Reading
from c7xsim.compiler.target import Target
from c7xsim.engine.call import TIMERS
from c7xsim.graph.infer import NodeError
from c7xsim.readers.timings import BoardReport, BoardTiming, TimingTable
from c7xsim.readers.traces import Reference, read_reference
from c7xsim.request import Request
from c7xsim.studies.compare import line_up, nearly_as_long
from c7xsim.targets.figure import MEASURED, Figure
from c7xsim.targets.options import Options
from c7xsim.targets.releases import parse_release

_SAME_CLOCK = 0.002  # as a share of the clock


def evidence_of(table: TimingTable) -> Evidence:
    """Group a table's rows into points, but for its pairs of networks, which no fit uses."""
    compiled = _Cases(table.boards)
    points: dict[tuple[object, ...], Observation] = {}
    layers: list[Observation] = []
    for timing in table.timings:
        if timing.neighbour:
            continue
        number = compiled.number_of(timing)
        case, options = compiled.cases[number], timing.options
        if timing.trace:
            layers += _layers(case, number, read_reference(timing.trace), timing.family)
            continue
        point = _point(timing, case, number)
        shape = options.size, options.batch, options.cores
        key = point.probe, point.model, point.device, point.bits, point.timer, shape
        if key in points:
            point = replace(points[key], readings=points[key].readings + point.readings)
        points[key] = point
    notes = tuple(dict.fromkeys(compiled.notes))
    return Evidence(tuple(compiled.cases), (*points.values(), *layers), table.skipped, notes)


def trace_evidence(request: Request, reference: Reference) -> Evidence:
    """Return evidence with a point for each layer of the trace."""
    try:
        case = Case.of(request)
    except NodeError as error:
        raise InputError(f"{request.network.model.origin}: {error}.") from None
    return Evidence((case,), tuple(_layers(case, 0, reference, request.network.source.name)))


class _Cases:
    """The cases of a table's rows. Each model is read once, and compiled once for each set of options."""

    def __init__(self, boards: Mapping[str, BoardReport]) -> None:
        self.cases: list[Case] = []
        self.notes: list[str] = []  # on how a board differs from the device that its rows name
        self._boards = boards
        self._requests: dict[str, Request] = {}
        self._numbers: dict[tuple[str, Options], int] = {}

    def number_of(self, timing: BoardTiming) -> int:
        """Return the index of the row's case, which is compiled if it is new."""
        key = timing.path, timing.options
        if key not in self._numbers:
            self._numbers[key] = len(self.cases)
            with errors_placed_at(timing.place):
                self.cases.append(self._compiled(timing))
        return self._numbers[key]

    def _compiled(self, timing: BoardTiming) -> Case:
        try:
            if timing.path not in self._requests:
                self._requests[timing.path] = Request.read(timing.path, Options())
            request = self._requests[timing.path].changed(timing.options)
            return Case.of(self._on_board(request, self._boards[str(timing.options.device)]))
        except NodeError as error:
            raise InputError(str(error)) from None

    def _on_board(self, request: Request, board: BoardReport) -> Request:
        """Return the request with the board's own clock."""
        self.notes += _mismatches(board, request.target)
        device = request.target.device
        if not board.clock_mhz or abs(board.clock_mhz / device.core.clock_mhz - 1) <= _SAME_CLOCK:
            return request
        self.notes.append(
            f"The board's C7x runs at {board.clock_mhz:g} MHz, where {device.name} has "
            f"{device.core.clock_mhz:g}. The board's clock was used throughout."
        )
        clock = Figure(board.clock_mhz, MEASURED, "read by the kit's measure.py")
        return replace(request, description=request.description.with_figures({"core.clock_mhz": clock}))


def _point(timing: BoardTiming, case: Case, number: int) -> Observation:
    """Return a point that has only this row."""
    if timing.timer == "c7x" and not case.program.subgraphs:
        raise InputError(f"{timing.place}: it has a c7x time, but c7xsim puts all of {timing.model} on the Arm.")
    slot = list(map(str, TIMERS)).index(timing.timer)
    return Observation(
        model=timing.model,
        device=timing.device,
        bits=case.target.bits,
        timer=timing.timer,
        family=timing.family,
        group=timing.probe or timing.family,
        readings=(Reading(timing.place, timing.latency_ms, number, slot),),
        probe=timing.probe,
        is_check=timing.is_check,
    )


def _mismatches(board: BoardReport, target: Target) -> Iterator[str]:
    if board.soc and board.soc.lower() != target.device.chip:
        yield f"The board says that its chip is {board.soc}, but the kit was made for {target.device.chip}."
    try:
        sdk = parse_release(board.sdk)
    except InputError:
        return  # the board's own spelling is only a hint, and may be empty
    if sdk != target.sdk.series:
        yield f"The board says that its release is {sdk}, but the kit was made for {target.sdk.series}."


def _layers(case: Case, number: int, reference: Reference, family: str) -> list[Observation]:
    if not reference.from_board:
        raise InputError(f"{reference.origin}: these are the estimates of TI's compiler, and not a board's trace.")
    plan = case.plan()
    partners = line_up(plan, case.times_ms(plan)[len(TIMERS) :], reference.layers)
    count = sum(not step.layer.on_arm for step in plan.steps)
    by_position = any(partner.matched_by == "position" for partner in partners.values())
    if not partners or (by_position and not nearly_as_long(len(reference.layers), count)):
        raise InputError(
            f"{reference.origin}: its {len(reference.layers)} layers cannot be lined up with the {count} simulated. "
            "Put layer_info.txt beside it, and give the options that the network was compiled with."
        )

    observations = []
    for index, partner in sorted(partners.items()):
        measured_ms = case.device.to_ms(reference.layers[index].cycles)
        if measured_ms > 0:
            place = f"{reference.origin}, layer {reference.layers[index].number}"
            observation = Observation(
                model=plan.steps[partner.step].layer.name,
                device=case.device.name,
                bits=case.target.bits,
                timer="layer",
                family=family,
                group=place,
                readings=(Reading(place, measured_ms, number, len(TIMERS) + partner.step),),
            )
            observations.append(observation)
    if not observations:
        raise InputError(f"{reference.origin}: every layer of the trace has 0 cycles.")
    return observations
