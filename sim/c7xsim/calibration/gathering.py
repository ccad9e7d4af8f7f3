"""Turn a table's rows and boards' layer traces into evidence."""

from collections.abc import Iterator

from msgspec.structs import replace

from c7xsim.base.errors import InputError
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

_CLOCK = "core.clock_mhz"
_SAME_CLOCK = 0.002


def evidence_of(table: TimingTable) -> Evidence:
    """Group a table's rows into points. Each model is read once, and compiled once for each set of options."""
    requests: dict[str, Request] = {}
    case_numbers: dict[tuple[str, Options], int] = {}
    cases: list[Case] = []
    points: dict[tuple[object, ...], Observation] = {}
    layers: list[Observation] = []
    notes: list[str] = []
    for timing in table.timings:
        if timing.neighbour:
            continue
        options = timing.options
        if (timing.path, options) not in case_numbers:
            case_numbers[timing.path, options] = len(cases)
            cases.append(_case_of(timing, table.boards[str(options.device)], requests, notes))
        number = case_numbers[timing.path, options]
        case = cases[number]
        if timing.trace:
            layers += _layers(case, number, read_reference(timing.trace), timing.family)
            continue
        if timing.timer == "c7x" and not case.program.subgraphs:
            raise InputError(f"{timing.place}: it has a c7x time, but c7xsim puts all of {timing.model} on the Arm.")

        bits = case.target.bits
        key = (
            timing.probe,
            timing.model,
            timing.device,
            bits,
            timing.timer,
            options.size,
            options.batch,
            options.cores,
        )
        point = points.get(key) or Observation(
            model=timing.model,
            device=timing.device,
            bits=bits,
            timer=timing.timer,
            family=timing.family,
            group=timing.probe or timing.family,
            readings=(),
            probe=timing.probe,
            is_check=timing.is_check,
        )
        reading = Reading(timing.place, timing.latency_ms, number, list(map(str, TIMERS)).index(timing.timer))
        points[key] = replace(point, readings=(*point.readings, reading))
    return Evidence(tuple(cases), (*points.values(), *layers), table.skipped, tuple(dict.fromkeys(notes)))


def trace_evidence(request: Request, reference: Reference) -> Evidence:
    """Return evidence with a point for each layer of the trace."""
    try:
        case = Case.of(request)
    except NodeError as error:
        raise InputError(f"{request.network.model.origin}: {error}.") from None
    return Evidence((case,), tuple(_layers(case, 0, reference, request.network.source.name)))


def _case_of(timing: BoardTiming, board: BoardReport, requests: dict[str, Request], notes: list[str]) -> Case:
    try:
        if timing.path not in requests:
            requests[timing.path] = Request.read(timing.path, Options())
        request = requests[timing.path].changed(timing.options)
        notes += _mismatches(board, request.target)
        device = request.target.device
        if board.clock_mhz and abs(board.clock_mhz / device.core.clock_mhz - 1) > _SAME_CLOCK:
            notes.append(
                f"The board's C7x runs at {board.clock_mhz:g} MHz, where {device.name} has "
                f"{device.core.clock_mhz:g}. The board's clock was used throughout."
            )
            clock = Figure(board.clock_mhz, MEASURED, "read by the kit's measure.py")
            request = replace(request, description=request.description.with_figures({_CLOCK: clock}))
        return Case.of(request)
    except (InputError, NodeError) as error:
        parts = error.args if isinstance(error, InputError) else (str(error),)
        raise InputError(f"{timing.place}: ", *parts) from None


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
    step_times = case.simulate(plan).times[len(TIMERS) :]
    partners = line_up(plan, [time.ms for time in step_times], reference.layers)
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
