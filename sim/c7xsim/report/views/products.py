"""The parts that the views of `system` and `choose` share."""

from collections.abc import Mapping

from c7xsim.base.errors import Option
from c7xsim.base.units import counted, shape_text
from c7xsim.report.content import Table, ms, rate
from c7xsim.results.answer import overrides_text
from c7xsim.results.system import NOTE, StreamResult, SystemResult
from c7xsim.targets.figure import Figure

RESOURCE_WORDS = {
    "c7x": "C7x",
    "ddr": "DDR",
    "isp": "ISP",
    "scaler": "Scaler",
    "codec": "Codec",
    "arm": "Arm",
    "heaps": "Heaps",
}
NEARLY_FULL = 0.9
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
    return "holds" if system.holds_at_worst else "holds_barely"


def contents(system: SystemResult) -> str:
    """Describe the product, as in "4 cameras and 5 networks"."""
    parts = [counted(len(system.cameras), "camera")] if system.cameras else []
    if system.networks:
        parts.append(counted(len(system.networks), "network"))
    return " and ".join(parts)


def networks_table(system: SystemResult, title: str) -> Table:
    """List what each network is, and where it runs."""
    rows = []
    for network in system.networks:
        size = shape_text(network.size) if network.size else "-"
        source = network.camera or "-"
        rows.append(
            (network.name, network.model, size, str(network.bits), source, cores_text(network), str(network.priority))
        )
    return Table(title, ("~Name", "~Model", ">Size", ">Bits", "~Camera", ">Core", ">Priority"), rows)


def rates_table(system: SystemResult, title: str) -> Table:
    """List each network's rate and latency, and mark those that do not keep up."""
    rows = []
    for network in system.networks:
        ends = network.latency_range_ms
        rows.append(
            (
                network.name,
                "yes" if network.keeps_up else "NO",
                f"{network.wanted_fps:g}",
                rate(network.fps),
                str(network.dropped),
                ms(network.alone_ms),
                ms(network.mean_ms),
                f"{ms(ends[0])}-{ms(ends[1])}" if ends else "-",
                ms(network.p99_ms),
            )
        )
    return Table(
        title,
        ("~Name", "Held", ">Wanted", ">fps", ">Dropped", ">Alone", ">Mean", ">Range", ">p99"),
        rows,
        "Wanted and fps are frame rates. The last four columns are latencies in ms. Alone is one call with the chip to "
        "itself; the others run from the frame's arrival. Range is the uncertainty of the mean.",
        alarming_rows=[index for index, network in enumerate(system.networks) if not network.keeps_up],
    )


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
        alarming_rows=[index for index, camera in enumerate(system.cameras) if not camera.keeps_up],
    )


def caveats(system: SystemResult) -> list[str]:
    """Return notes on the assumptions and risks behind the result."""
    notes = []
    for network in system.networks:
        if network.verdict != "runs":
            notes.append(f"Network {network.name} {_VERDICT_WORDS[network.verdict]}. `c7xsim check` says why.")
    for resource in system.resources:
        if resource.capacity_status == "assumed" and resource.load > _STATED_SHARE:
            notes.append(
                f"{resource_words(resource.name)} is loaded to {resource.load:.0%} of a capacity that is assumed. "
                f"`c7xsim devices {system.device}` lists the figures, and {Option('overrides')} changes them."
            )
    statuses = [figure.status for figure in _hardware(system).values()]
    if statuses.count("assumed") > 2 / 3 * len(statuses):
        notes.append(f"Most figures of {system.device} are assumed from similar chips.")
    if system.fits and any(heap.share > NEARLY_FULL for heap in system.heaps):
        notes.append(
            f"A heap of {system.device} is over 90% full, and what TIDL puts in its heaps is only partly known."
        )
    worst = '"At worst" puts every network at the slow end of its latency range, which should cover 80% of board times.'
    return [*notes, *system.assumptions, f"{worst} {NOTE}"]


def hardware_settings(system: SystemResult) -> list[tuple[str, str]]:
    """List the figures of the chip that the result rests on, each with its source."""
    settings = [("Device", system.device), ("SDK", system.sdk)]
    for key, figure in _hardware(system).items():
        settings.append((key, f"{figure.value:g} ({figure.status}: {figure.source})"))
    return settings


def _hardware(system: SystemResult) -> dict[str, Figure]:
    return {key: figure for key, figure in system.device_figures.items() if key.startswith(_HARDWARE_SECTIONS)}


def with_overrides(title: str, overrides: Mapping[str, float]) -> str:
    """Add any overrides to the title, so that a changed device cannot pass for the stock one."""
    if not overrides:
        return title
    return f"{title}, with {overrides_text(overrides)}"


def cores_text(network: StreamResult) -> str:
    """Name the network's cores, as in "0" or "2-3"."""
    return str(network.core) if network.cores == 1 else f"{network.core}-{network.core + network.cores - 1}"
