"""The report of `choose`: its view and its plot."""

from collections.abc import Iterator
from pathlib import Path

from c7xsim.report.content import Table, Tile, View, rate
from c7xsim.report.figure import COLOURS, SERIES_WITHOUT_RED, Plot, figure
from c7xsim.report.views.products import (
    RESOURCE_WORDS,
    cameras_table,
    caveats,
    contents,
    cores_text,
    hardware_settings,
    networks_table,
    rates_table,
    verdict_of,
    with_overrides,
)
from c7xsim.results.choice import Candidate, Choice

_HIGHEST_PERCENT = 200  # a larger overload would flatten the bars that matter


def view(choice: Choice) -> View:
    """Show the answer, every chip beside it, and then the product as it runs on the chosen one."""
    best = _best(choice)
    system = best.system
    tables = [_chips_table(choice), _margins_table(choice)]
    if choice.least is None and system.networks:
        tables.append(_reach_table(choice))
    if system.networks:
        tables.append(_placements_table(choice))
        tables.append(networks_table(system, f"Networks on {best.device}"))
        tables.append(rates_table(system, f"Frame rates and latency on {best.device}"))
    if system.cameras:
        tables.append(cameras_table(system))
    title = f"The chip for {Path(choice.workload).name}: {contents(system)}, SDK {system.sdk}"
    return View(
        with_overrides(title, choice.overrides),
        verdict=verdict_of(system),
        summary=f"{_summary(choice, best)} {system.risk}".strip(),
        tiles=_tiles(choice),
        tables=tables,
        notes=caveats(system),
        settings=hardware_settings(system),
    )


def _best(choice: Choice) -> Candidate:
    """Return the smallest chip on which the product holds and fits, or else the one that comes nearest."""
    return max(choice.devices, key=lambda chip: (chip.will_do, chip.can_run, chip.system.fits, chip.rate_scale or 0))


def _summary(choice: Choice, best: Candidate) -> str:
    if choice.least is None:
        if not best.system.fits:
            return "No built-in chip is enough: the networks overflow the default heaps of each."
        reach = f", and holds at {_reach(best)} of the wanted rates" if best.rate_scale else ""
        return f"No built-in chip is enough. {best.device.upper()} comes nearest{reach}. {best.system.limit}"
    text = f"{best.device.upper()} is the smallest chip that keeps every frame rate. {best.system.limit}"
    if best.system.holds_at_worst:
        return f"{text} The chip also holds if every network is at the slow end of its latency range."
    safer = f"{choice.least_at_worst.upper()} does" if choice.least_at_worst else "no other chip does either"
    return f"{text} The chip does not hold if every network is at the slow end of its latency range; {safer}."


def _tiles(choice: Choice) -> list[Tile]:
    descriptions = {chip.device: chip.description.removeprefix(f"{chip.device.upper()}, ") for chip in choice.devices}
    picks = (("Smallest that holds", choice.least), ("Smallest that holds at worst", choice.least_at_worst))
    tiles = []
    for label, name in picks:
        tiles.append(Tile(label, name.upper(), descriptions[name]) if name else Tile(label, "none"))
    return tiles


def _chips_table(choice: Choice) -> Table:
    rows = []
    for candidate in choice.devices:
        rows.append((candidate.device, f"{candidate.tops:g}", _outcome(candidate), _limit(candidate)))
    return Table(
        "Every chip",
        ("Chip", ">TOPS", "Outcome", "~What limits it"),
        rows,
        "A percentage under Outcome is the share of the wanted frame rates that the chip can keep. A chip that barely "
        "holds would fail if every network were at the slow end of its latency range. "
        "Chips are in order of peak rate (TOPS), then on-chip memory. Power and price are not compared.",
        alarming_rows=_ruled_out(choice),
        first=True,
    )


def _outcome(candidate: Candidate) -> str:
    if not candidate.can_run:
        return "cannot run"
    if not candidate.system.fits:
        return "does not fit"
    if not candidate.system.holds:
        return f"reaches {_reach(candidate)}"
    return "holds" if candidate.system.holds_at_worst else "holds, barely"


def _reach(candidate: Candidate) -> str:
    """Round the share down, so that a near miss does not read as 100%."""
    return f"{int(100 * (candidate.rate_scale or 0))}%"


def _limit(candidate: Candidate) -> str:
    system = candidate.system
    sentences = [system.limit]
    if not system.fits:
        sentences.insert(0, "The networks overflow the heaps.")
    overloaded = [resource for resource in system.resources if resource.load > 1]
    if overloaded and all(resource.capacity_status == "assumed" for resource in overloaded):
        sentences.append("That capacity is assumed.")
    if not system.fits and not system.holds:
        sentences.append(f"With larger heaps it would reach {_reach(candidate)}.")
    return " ".join([*sentences, system.risk]).strip()


def _margins_table(choice: Choice) -> Table:
    kinds = [kind for kind in RESOURCE_WORDS if any(candidate.loads.get(kind) for candidate in choice.devices)]
    rows = []
    for candidate in choice.devices:
        loads = candidate.loads
        rows.append((candidate.device, *(f"{1 - loads[kind]:.0%}" if kind in loads else "-" for kind in kinds)))
    return Table(
        "Margin on each resource",
        ("Chip", *(f">{RESOURCE_WORDS[kind]}" for kind in kinds)),
        rows,
        "A margin is the share of a resource that is spare, and a negative one is an overload. C7x is the busiest "
        "core, and Heaps is the fullest of the firmware's memory heaps.",
        alarming_rows=_ruled_out(choice),
        first=True,
    )


def _reach_table(choice: Choice) -> Table:
    chips = [candidate for candidate in choice.devices if candidate.can_run]
    rows = []
    for network in chips[0].system.networks:
        reached = (rate(chip.reachable_fps[network.name]) for chip in chips)
        rows.append((network.name, f"{network.wanted_fps:g}", *reached))
    return Table(
        "Frames a second that each chip would reach",
        ("~Network", ">Wanted", *(f">{chip.device}" for chip in chips)),
        rows,
        "Every camera and network is slowed by the same factor, until no frame is dropped.",
        first=True,
    )


def _placements_table(choice: Choice) -> Table:
    chips = [candidate for candidate in choice.devices if candidate.can_run]
    rows = []
    for index, network in enumerate(chips[0].system.networks):
        rows.append((network.name, *(cores_text(chip.system.networks[index]) for chip in chips)))
    return Table("The core of each network", ("~Network", *(f">{chip.device}" for chip in chips)), rows)


def _ruled_out(choice: Choice) -> list[int]:
    return [index for index, candidate in enumerate(choice.devices) if not candidate.will_do]


def plots(choice: Choice) -> Iterator[Plot]:
    """Plot the load on every resource of every chip."""
    chips = [candidate for candidate in choice.devices if candidate.can_run]
    traces = []
    highest = 100.0
    for (kind, words), colour in zip(RESOURCE_WORDS.items(), SERIES_WITHOUT_RED, strict=False):
        percents = [100 * chip.loads.get(kind, 0) for chip in chips]
        if any(percents):
            names = [chip.device for chip in chips]
            traces.append({"type": "bar", "name": words, "x": names, "y": percents, "marker": {"color": colour}})
            highest = max(highest, *percents)

    capacity = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 100, "y1": 100}
    capacity["line"] = {"color": COLOURS["fails"], "dash": "dash", "width": 1.5}
    load_axis = {"title": "Load (%)", "range": [0, 1.05 * min(highest, _HIGHEST_PERCENT)]}
    caption = "A bar past the dashed line is an overload."
    if highest > _HIGHEST_PERCENT:
        caption += f" Bars are cut off above {_HIGHEST_PERCENT}%."
    layout = figure(traces, {"type": "category"}, load_axis, barmode="group", shapes=[capacity], showlegend=True)
    yield Plot("loads", "Load on each resource", caption, layout)
