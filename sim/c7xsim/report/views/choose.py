"""The report of `choose`: its view and its plot."""

from collections.abc import Iterator
from pathlib import Path

from c7xsim.base.errors import Option
from c7xsim.base.units import listed, shape_text
from c7xsim.report.content import NextStep, Table, Tile, View, rate, sentences, with_overrides
from c7xsim.report.figure import COLOURS, SERIES_WITHOUT_RED, Plot, figure, full_load_line, text
from c7xsim.report.views.products import (
    MARGIN,
    OVERLOAD,
    RESOURCE_WORDS,
    barely_text,
    cameras_table,
    capacity_tile,
    caveats,
    contents,
    cores_text,
    crowd_text,
    hardware_settings,
    heaviest_step,
    latency_table,
    margin_text,
    networks_table,
    outcome_of,
    probe_command,
    verdict_of,
    workload_command,
)
from c7xsim.results.choice import Candidate, Choice
from c7xsim.results.system import SystemResult, as_clause

_HIGHEST_PERCENT = 200  # a larger overload would flatten the bars that matter


def view(choice: Choice) -> View:
    """Show the answer, every chip beside it, and then the product as it runs on the chosen one."""
    best = _best(choice)
    system = best.system
    tables = [_chips_table(choice), _limits_table(choice), _margins_table(choice)]
    if choice.least is None and system.networks:
        tables.append(_reach_table(choice))
    if system.networks:
        tables.append(latency_table(system, f"Latency on {best.device}"))
        tables.append(networks_table(system, f"Networks on {best.device}"))
        tables.append(_placements_table(choice))
    if system.cameras:
        tables.append(cameras_table(system))
    title = f"The chip for {Path(choice.workload).name}: {contents(system)}, SDK {system.sdk}"
    return View(
        with_overrides(title, choice.overrides),
        verdict=verdict_of(system),
        summary=sentences(*_summary(choice, best)),
        tiles=_tiles(choice),
        tables=tables,
        notes=list(caveats(system)),
        next_step=_next_step(choice, system),
        settings=hardware_settings(system),
    )


def _best(choice: Choice) -> Candidate:
    """Return the chosen chip, or else the one that comes nearest."""

    def nearness(chip: Candidate) -> tuple[bool, bool, float, float]:
        return chip.can_run, chip.system.fits, chip.rate_scale or 0, chip.system.margin or 0

    return choice.chosen or max(choice.devices, key=nearness)


def _is_priced(choice: Choice) -> bool:
    return any(candidate.price is not None for candidate in choice.devices)


def _superlative(choice: Choice) -> str:
    return "cheapest" if choice.chosen and choice.chosen.price is not None else "smallest"


def _summary(choice: Choice, best: Candidate) -> Iterator[str]:
    system = best.system
    name = best.device.upper()
    yield system.risk
    if choice.chosen is None:
        reach = f", and holds at {_reach(best)} of the wanted rates" if best.rate_scale and system.fits else ""
        yield f"None of these chips is enough. {name} comes nearest{reach}. {system.limit}"
        yield _fix_sentence(choice)
        return
    preferred = choice.by_preference[: choice.by_preference.index(best)]
    riskier = [candidate.device.upper() for candidate in preferred if candidate.will_do]
    condition = "" if not riskier else " with the fewest risks" if system.risk else " without a risk"
    yield f"{name} is the {_superlative(choice)} chip that holds the workload{condition}."
    if not best.is_as_written:
        yield f"That takes {_taken(system, 'the alternative {model} for network {name}')}."
        as_written = f"it needs {choice.least_as_written.upper()}" if choice.least_as_written else "no chip holds it"
        yield f"With the models as written, {as_written}."
    yield f"The margin on {name} is {margin_text(system)}."
    yield system.limit
    yield barely_text(system)
    if riskier:
        yield f"It would be at more risk on {listed(riskier)}."
    unpriced = [chip.device.upper() for chip in choice.devices if chip.will_do and chip.price is None]
    if unpriced and best.price is not None:
        yield f"It also holds on {listed(unpriced)}, for which no price was given."
    yield _fix_sentence(choice)


def _fix_sentence(choice: Choice) -> str:
    if choice.with_fix is None:
        return ""
    system = choice.with_fix.system
    left = ", though still at risk" if system.risk else ", with no risk"
    names = listed(list(choice.with_fix.commands))
    return f"After `fix` of {names}, {system.device.upper()} holds it{left}, and its margin is {margin_text(system)}."


def _next_step(choice: Choice, best: SystemResult) -> NextStep:
    if choice.with_fix and any(choice.with_fix.commands.values()):
        words = "Next, write the fixed networks, and name each folder's config.yaml as that network's `model`."
        return NextStep.of(words, *dict.fromkeys(choice.with_fix.commands.values()))
    name = best.device.upper()
    if choice.chosen is None:
        words = f"Next, give the networks smaller `alternatives`, or let `whatif` find what {name} lacks."
        command = workload_command("whatif", best, Option("sensitivity"))
        return NextStep(words, [command]) if command else heaviest_step(words, best)
    prices = "" if _is_priced(choice) else f"With {Option('price', 'NAME=N')}, the cheapest chip is chosen."
    command = workload_command("system", best)
    frames = ", or see the workload's frames on it" if command else ""
    words = sentences(prices, f"Next, write a kit that checks {name} on a board{frames}.")
    return NextStep.of(words, probe_command(best), command)


def _taken(system: SystemResult, wording: str) -> str:
    """List the alternatives that the networks take. The wording has places for a network's {name} and {model}."""
    taken = []
    for network in system.networks:
        if network.alternative:
            size = f" at {shape_text(network.size)}" if network.size else ""
            bits = f" in {network.bits} bits" if network.bits != 8 else ""
            taken.append(wording.format(name=network.name, model=f"{network.model}{size}{bits}"))
    return listed(taken)


def _tiles(choice: Choice) -> list[Tile]:
    descriptions = {}
    for chip in choice.devices:
        unpriced = "; it has no price" if _is_priced(choice) and chip.price is None else ""
        descriptions[chip.device] = chip.description.removeprefix(f"{chip.device.upper()}, ") + unpriced
    label = f"{_superlative(choice).capitalize()} that holds"
    picks = {label: choice.least, f"{label} at worst": choice.least_at_worst}
    if choice.least != choice.least_as_written:
        picks[f"{label} as written"] = choice.least_as_written
    tiles = []
    for label, name in picks.items():
        tiles.append(Tile(label, name.upper(), descriptions[name]) if name else Tile(label, "none"))
    return [*tiles, capacity_tile(choice.chosen.system)] if choice.chosen else tiles


def _chips_table(choice: Choice) -> Table:
    chips = choice.devices
    columns = {
        "Chip": [chip.device for chip in chips],
        ">TOPS": [f"{chip.tops:g}" for chip in chips],
        ">Price": ["" if chip.price is None else f"{chip.price:.10g}" for chip in chips],
        "Outcome": [_outcome(chip, choice) for chip in chips],
        ">Margin": [margin_text(chip.system) for chip in chips],
        ">Crowd": [crowd_text(chip.system) for chip in chips],
    }
    if not all(chip.is_as_written for chip in chips):
        models = [_taken(chip.system, "{name}: {model}") or "as written" for chip in chips]
        columns["~Models"] = [cell if chip.can_run else "" for cell, chip in zip(models, chips, strict=True)]
    columns = {heading: [cell or "-" for cell in cells] for heading, cells in columns.items() if any(cells)}
    caption = MARGIN
    if ">Crowd" in columns:
        networks = _best(choice).system.networks
        wanted = dict.fromkeys(
            each.per_frame[1] for each in networks if each.per_frame and each.largest_crowd is not None
        )
        caption += " Crowd is the most things in one frame that the chip can pass to a later stage"
        caption += f"; the workload's `per_frame` asks for {listed([str(most) for most in wanted])}."
    if _is_priced(choice) and "-" in columns[">Price"]:
        caption += " A chip without a price is chosen only after those that have one."
    outcome_column = list(columns).index("Outcome")
    return Table.of_columns(
        "Every chip",
        columns,
        caption,
        alarming_cells=[(row, outcome_column) for row, chip in enumerate(chips) if not chip.will_do],
        chosen_rows=_chosen_rows(choice),
        first=True,
    )


def _outcome(candidate: Candidate, choice: Choice) -> str:
    system = candidate.system
    if candidate.rate_scale and system.fits and not system.holds:
        return f"only {_reach(candidate)} of the fps"
    return f"CHOSEN: {outcome_of(system)}" if candidate is choice.chosen else outcome_of(system)


def _reach(candidate: Candidate) -> str:
    """Round the share down, so that a near miss does not read as 100%."""
    return f"{int(100 * (candidate.rate_scale or 0))}%"


def _limits_table(choice: Choice) -> Table:
    rows = [(candidate.device, _limit(candidate)) for candidate in choice.devices]
    return Table("What limits each chip", ("Chip", "~Limit"), rows, chosen_rows=_chosen_rows(choice), first=True)


def _limit(candidate: Candidate) -> str:
    system = candidate.system
    parts = [system.limit, system.why_barely]
    overloaded = [resource for resource in system.resources if resource.load > 1]
    if overloaded and all(resource.capacity_status == "assumed" for resource in overloaded):
        parts.append("That capacity is assumed.")
    if candidate.limit_at_reach:
        parts.append(f"Just above {_reach(candidate)} of the rates, {as_clause(candidate.limit_at_reach)}")
    if not system.fits and not system.holds:
        parts.append(f"With larger heaps it would reach {_reach(candidate)}.")
    elif candidate.rate_scale == 0 and not all(network.meets_deadline for network in system.networks):
        parts.append("It misses a deadline at any frame rate.")
    risks = dict.fromkeys(f"{network.name} ({risk.id})" for network in system.networks for risk in network.risks)
    if risks:
        parts.append(f"At risk: {listed(list(risks))}.")
    return sentences(*parts)


def _margins_table(choice: Choice) -> Table:
    kinds = [kind for kind in RESOURCE_WORDS if any(candidate.loads.get(kind) for candidate in choice.devices)]
    rows = []
    overloads = []
    for row, candidate in enumerate(choice.devices):
        loads = candidate.loads
        rows.append((candidate.device, *(f"{1 - loads[kind]:.0%}" if kind in loads else "-" for kind in kinds)))
        overloads += [(row, column) for column, kind in enumerate(kinds, 1) if loads.get(kind, 0) > 1]
    return Table(
        "Margin on each resource",
        ("Chip", *(f">{RESOURCE_WORDS[kind]}" for kind in kinds)),
        rows,
        "A negative margin is an overload. C7x is the busiest core, and Heaps is the fullest of the firmware's "
        "memory heaps.",
        alarming_cells=overloads,
        chosen_rows=_chosen_rows(choice),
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


def _chosen_rows(choice: Choice) -> list[int]:
    return [row for row, candidate in enumerate(choice.devices) if candidate is choice.chosen]


def plots(choice: Choice) -> Iterator[Plot]:
    """Plot the load on every resource of every chip."""
    chips = [candidate for candidate in choice.devices if candidate.can_run]
    names = [f"<b>{text(chip.device)} (chosen)</b>" if chip is choice.chosen else text(chip.device) for chip in chips]
    traces = []
    highest = 100.0
    for (kind, words), colour in zip(RESOURCE_WORDS.items(), SERIES_WITHOUT_RED, strict=False):
        percents = [100 * chip.loads.get(kind, 0) for chip in chips]
        if any(percents):
            traces.append({"type": "bar", "name": words, "x": names, "y": percents, "marker": {"color": colour}})
            highest = max(highest, *percents)

    shapes = [full_load_line("y")]
    if choice.chosen:
        place = chips.index(choice.chosen)
        band = {"type": "rect", "yref": "paper", "x0": place - 0.5, "x1": place + 0.5, "y0": 0, "y1": 1}
        shapes.append({**band, "layer": "below", "fillcolor": COLOURS["band"], "line": {"width": 0}})
    load_axis = {"title": "Load (%)", "range": [0, 1.05 * min(highest, _HIGHEST_PERCENT)]}
    caption = OVERLOAD
    if highest > _HIGHEST_PERCENT:
        caption += f" Bars are cut off above {_HIGHEST_PERCENT}%."
    layout = figure(traces, {"type": "category"}, load_axis, barmode="group", shapes=shapes, showlegend=True)
    yield Plot("loads", "Load on each resource", caption, layout)
