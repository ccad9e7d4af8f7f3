"""The parts that the views of `system`, `choose` and a workload's `whatif` share."""

from c7xsim.base.errors import Option
from c7xsim.base.units import bytes_text, counted, shape_text
from c7xsim.products.workloads.workload import LARGEST_CROWD
from c7xsim.report.content import NextStep, Table, Tile, figure_settings, ms, rate, with_overrides
from c7xsim.results.commands import options_between, out_option, shell_line
from c7xsim.results.system import NOTE, StreamResult, SystemResult
from c7xsim.targets.figure import Figure
from c7xsim.targets.options import Options

RESOURCE_WORDS = {
    "c7x": "C7x",
    "ddr": "DDR",
    "isp": "ISP",
    "scaler": "Scaler",
    "codec": "Codec",
    "encoder": "Encoder",
    "jpeg_encoder": "JPEG",
    "arm": "Arm",
    "heaps": "Heaps",
}
AT_WORST = (
    '"At worst" puts every network at the slow end of its latency range, which should cover 80% of board times. ' + NOTE
)
MARGIN = "The margin is the share that is spare of whatever is tightest: a resource, a heap or a deadline."
OVERLOAD = "A bar past the dashed line is an overload."
_OPTIONS_OF_SYSTEM = ("device", "sdk", "overrides", "exact")
_VERDICT_WORDS = {"runs_partly_on_arm": "runs partly on the Arm", "at_risk": "may fail on the board", "fails": "fails"}
_HARDWARE_SECTIONS = ("core.", "mma.", "l2.", "l3.", "ddr.", "arm.", "media.", "heaps.")
_STATED_SHARE = 0.5  # An assumed capacity is mentioned once more than this share of it is used.


def resource_words(name: str) -> str:
    """Return a resource's label, such as "Core 0" or "ISP"."""
    return RESOURCE_WORDS.get(name, name.capitalize())


def verdict_of(system: SystemResult) -> str:
    """Return the key of the verdict's badge."""
    if not system.holds:
        return "not_held"
    if not system.fits:
        return "fails"
    return "holds_barely" if system.why_barely else "holds"


def outcome_of(system: SystemResult) -> str:
    """Give the verdict in a few words, for a table."""
    if system.peak_load is None:
        return "cannot run"
    if not system.fits:
        return "does not fit"
    if not system.holds:
        return "not held"
    if system.risk:
        return "holds, at risk"
    return "holds, barely" if system.why_barely else "holds"


def barely_text(system: SystemResult) -> str:
    """Say why a workload holds without margin, or nothing if it does not."""
    return f"It holds only barely. {system.why_barely}" if system.why_barely else ""


def margin_text(system: SystemResult) -> str:
    """Write the share that is spare of whatever is tightest. A product that fails for another cause has none."""
    if system.margin is None or (system.margin >= 0 and not system.holds):
        return "-"
    return f"{system.margin:.0%}"


def crowd_text(system: SystemResult) -> str:
    """Write the largest `per_frame` that holds, for each stage that has a crowd. A plus marks the search's end."""
    crowds = dict.fromkeys(each.largest_crowd for each in system.networks if each.largest_crowd is not None)
    return ", ".join(f"{crowd}+" if crowd == LARGEST_CROWD else str(crowd) for crowd in crowds)


def capacity_tile(system: SystemResult) -> Tile:
    """Show the DDR that a board needs for the product."""
    parts = {name: bytes_text(size) for name, size in system.ddr_capacity_bytes.items()}
    with_heaps = bytes_text(sum(system.ddr_capacity_bytes.values()))
    note = (
        f"for networks ({parts['networks']}) and frame buffers ({parts['frame_buffers']}), or {with_heaps} with the "
        "firmware's whole heaps; Linux and the application come on top"
    )
    return Tile("DDR capacity", bytes_text(system.ddr_needed_bytes), note)


def contents(system: SystemResult) -> str:
    """Describe the product, as in "4 cameras and 5 networks"."""
    parts = [counted(len(system.cameras), "camera")] if system.cameras else []
    if system.networks:
        parts.append(counted(len(system.networks), "network"))
    return " and ".join(parts)


def networks_table(system: SystemResult, title: str) -> Table:
    """List what each network is, where it runs, and its rate."""
    rows = []
    for network in system.networks:
        size = shape_text(network.size) if network.size else "-"
        settings = (network.model, size, str(network.bits), cores_text(network), str(network.priority))
        rows.append((network.name, *settings, rate(network.wanted_fps), rate(network.fps), str(network.dropped)))
    return Table(
        title,
        ("~Name", "~Model", ">Size", ">Bits", ">Core", ">Prio", ">Wanted", ">fps", ">Lost"),
        rows,
        "Wanted and fps are frames a second or, for a later stage, crops. Lost counts dropped frames.",
        alarming_cells=[(row, 7) for row, network in enumerate(system.networks) if not network.keeps_up],
    )


def latency_table(system: SystemResult, title: str) -> Table:
    """List the time from each camera to each network's result, and mark those that are behind or late."""
    has_deadlines = any(network.deadline_ms for network in system.networks)
    rows = []
    alarming_cells = []
    for row, network in enumerate(system.networks):
        ends = network.latency_range_ms
        held = "NO" if not network.keeps_up else "yes" if network.meets_deadline else "LATE"
        times = [ms(network.alone_ms), ms(network.mean_ms), f"{ms(ends[0])}-{ms(ends[1])}" if ends else "-"]
        times += [ms(network.p99_ms), ms(network.worst_ms)]
        if has_deadlines:
            times.append(f"{network.deadline_ms:g}" if network.deadline_ms else "-")
        rows.append((way_of(network, system), held, *times))
        if held != "yes":
            alarming_cells.append((row, 1))
    headings = ["~Camera > network", "Held", ">Alone", ">Mean", ">Range", ">p99", ">Worst"]
    phases = f", in the worst of {system.phases} seeded starts of the streams" if system.phases > 1 else ""
    return Table(
        title,
        [*headings, ">Deadline"] if has_deadlines else headings,
        rows,
        f"Times are in ms. Alone is one call with the chip to itself. The others run from the frame's arrival at its "
        f"camera to the last network's result{phases}. Range is the uncertainty of the mean, and Worst is the longest "
        "of any frame, at the largest crowd.",
        alarming_cells=alarming_cells,
    )


def way_of(network: StreamResult, system: SystemResult) -> str:
    """Name the camera and the stages that lead to a network, as in "front > find > tell"."""
    by_name = {each.name: each for each in system.networks}
    names = [network.name]
    while network.after:
        network = by_name[network.after]
        names.insert(0, network.name)
    return " > ".join([network.camera, *names] if network.camera else names)


def cameras_table(system: SystemResult) -> Table:
    """List each camera's settings, and mark those that do not keep up."""
    rows = []
    for camera in system.cameras:
        held = "yes" if camera.keeps_up else "NO"
        settings = (shape_text(camera.size), f"{camera.fps:g}", camera.format, camera.record or "-")
        rows.append((camera.name, *settings, held, str(camera.dropped)))
    return Table(
        "Cameras",
        ("~Name", ">Size", ">fps", "Format", "Recorded", "Held", ">Dropped"),
        rows,
        alarming_cells=[(row, 5) for row, camera in enumerate(system.cameras) if not camera.keeps_up],
    )


def caveats(system: SystemResult) -> list[str]:
    """Return notes on the assumptions and risks behind the result."""
    notes = []
    for network in system.networks:
        if network.verdict != "runs":
            command = f"`{network.check_command}`" if network.check_command else "The function `check`"
            notes.append(f"Network {network.name} {_VERDICT_WORDS[network.verdict]}. {command} says why.")
    for resource in system.resources:
        if resource.capacity_status == "assumed" and resource.load > _STATED_SHARE:
            notes.append(
                f"{resource_words(resource.name)} is loaded to {resource.load:.0%} of a capacity that is assumed. "
                f"`c7xsim devices {system.device}` lists the figures, and {Option('overrides')} changes them."
            )
    statuses = [figure.status for figure in _hardware(system).values()]
    if statuses.count("assumed") > 2 / 3 * len(statuses):
        notes.append(f"Most figures of {system.device} are assumed from similar chips.")
    return [*notes, *system.assumptions, AT_WORST]


def hardware_settings(system: SystemResult) -> list[tuple[str, str]]:
    """List the figures of the chip that the result rests on, each with its source."""
    return [("Device", system.device), ("SDK", system.sdk), *figure_settings(_hardware(system))]


def _hardware(system: SystemResult) -> dict[str, Figure]:
    return {key: figure for key, figure in system.device_figures.items() if key.startswith(_HARDWARE_SECTIONS)}


def chip_text(system: SystemResult) -> str:
    """Name the chip and the release, for a title."""
    return f"{with_overrides(system.device, system.overrides)}, SDK {system.sdk}"


def workload_command(verb: str, system: SystemResult, *more: Option) -> str | None:
    """Return a command on the workload with this result's options, or None if no command line can give them."""
    options = options_between(Options(), system.options)
    if verb == "choose":  # it tries every chip
        options = [option for option in options if option.keyword in ("sdk", "overrides")]
    is_repeatable = verb != "system" or all(option.keyword in _OPTIONS_OF_SYSTEM for option in options)
    is_as_written = not any(network.alternative for network in system.networks)
    if system.workload_file and is_repeatable and is_as_written:
        return shell_line(verb, [system.workload_file], [*options, *more])
    return None


def probe_command(system: SystemResult) -> str:
    """Return the command that writes a kit for this result's chip."""
    given = system.options
    board = Options(device=given.device or system.device, sdk=given.sdk, overrides=given.overrides)
    return shell_line("probe", [], [*options_between(Options(), board), out_option("probe", system.workload_file)])


def heaviest_step(words: str, system: SystemResult) -> NextStep:
    """Add a look at the network that takes most time, for a result that no command on the workload repeats."""
    heaviest = max(system.networks, key=lambda network: network.alone_ms * network.wanted_fps, default=None)
    if heaviest is None or heaviest.check_command is None:
        return NextStep(words)
    return NextStep(f"{words} This shows the heaviest network, {heaviest.name}, alone there.", [heaviest.check_command])


def cores_text(network: StreamResult) -> str:
    """Name the network's cores, as in "0" or "2-3"."""
    return str(network.core) if network.cores == 1 else f"{network.core}-{network.core + network.cores - 1}"
