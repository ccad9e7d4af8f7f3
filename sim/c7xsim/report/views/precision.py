"""The report of `precision`."""

from collections.abc import Iterator
from pathlib import Path

from c7xsim.base.errors import Option
from c7xsim.base.units import counted, listed
from c7xsim.report.content import SHORT_VERDICTS, NextStep, Table, Tile, View, db_text, ms, rate, sentences
from c7xsim.report.figure import COLOURS, Plot, bar_plot, figure, markers, rule_line, text
from c7xsim.report.views.run import describe, settings_of
from c7xsim.results.commands import command_line, out_option
from c7xsim.results.precision import EMULATED_FILE, FrontierPoint, Precision

_WORST_LAYERS = 6  # in the terminal
_PLOTTED_LAYERS = 12
_EXAMPLE_SNR_DB = 20  # a cosine of about 0.995
_WORTHWHILE_DB = 1
_RAW_PIXELS = (
    f"No {Option('mean')} or {Option('scale')} was given, "
    "so these figures hold only if the network takes pixels of 0 to 255."
)
_SNR_COLUMN = 2  # of the table of outputs


def view(found: Precision) -> View:
    """Show the answer, the loss in each output, the layers to blame, the frontier, and the next step."""
    rules = [(f"Quantisation, {each.status}", f"{each.rule} ({each.source})") for each in found.scheme]
    return View(
        describe(found.result),
        summary=sentences(_RAW_PIXELS if found.raw_pixels else "", _answer(found), _on_equalising(found)),
        tiles=list(_tiles(found)),
        findings=[finding for finding in found.chosen_result.findings if finding.severity == "error" or finding.risk],
        tables=[_output_table(found), _layer_table(found), _frontier_table(found)],
        notes=[*found.notes, _basis(found), *_chosen_options(found)],
        next_step=_next_step(found),
        settings=[*rules, *settings_of(found.result)],
    )


def plots(found: Precision) -> Iterator[Plot]:
    """Plot the frontier, and the layers that do the most harm."""
    yield _frontier_plot(found)
    worst = found.layers[:_PLOTTED_LAYERS]
    if worst:
        shares = {"Share of the noise": [100 * layer.noise_share for layer in worst]}
        labels = [layer.name for layer in worst]
        yield bar_plot("layers", "Where the noise comes from", labels, shares, "Share of the noise (%)", row_height=22)


def _widths(point: FrontierPoint) -> str:
    if point.bits == 16:
        return "16 bits throughout"
    return f"{counted(len(point.names), 'name')} on the 16-bit list" if point.names else "8 bits throughout"


def _answer(found: Precision) -> str:
    which = "its output" if len(found.outputs) == 1 else "its worst output"
    signal = f"about {db_text(found.snr_db)} dB of signal over noise"
    start = f"As it is, {which} keeps {signal}, at {ms(found.invoke_ms)} ms."
    truest = found.frontier[-1]
    most = f"{db_text(truest.snr_db)} dB, at {ms(truest.invoke_ms)} ms with {_widths(truest)}"
    chosen = found.chosen
    if found.min_snr_db is None:
        return start if truest.snr_db <= found.snr_db else f"{start} The most is {most}."
    wanted = f"{found.min_snr_db:g} dB"
    if chosen is None:
        return f"{start} No list that was tried reaches {wanted}: the most is {most}."
    if _chosen_change(found) is None:
        return f"{start} That reaches {wanted}."
    change = chosen.invoke_ms / found.invoke_ms - 1
    slower = f"{abs(change):.1%} {'faster' if change < 0 else 'slower'}"
    return f"{start} The fastest way found to {wanted} is {_widths(chosen)}: {ms(chosen.invoke_ms)} ms, {slower}."


def _on_equalising(found: Precision) -> str:
    """Say so if evening out the channels reaches a threshold that the network misses, which beats any 16-bit list."""
    equalised_db = _equalised_db(found)
    if equalised_db is None or found.min_snr_db is None or not found.snr_db < found.min_snr_db <= equalised_db:
        return ""
    return f"But `fix` can even out its channels' ranges, which gives {db_text(equalised_db)} dB at no cost in time."


def _chosen_change(found: Precision) -> FrontierPoint | None:
    """Return the chosen point, unless it is the network as it is."""
    chosen = found.chosen
    return chosen if chosen and (chosen.invoke_ms, chosen.snr_db) != (found.invoke_ms, found.snr_db) else None


def _tiles(found: Precision) -> Iterator[Tile]:
    yield Tile("As it is", f"{db_text(found.snr_db)} dB", f"{ms(found.invoke_ms)} ms")
    chosen = _chosen_change(found)
    if chosen:
        yield Tile("Chosen", f"{db_text(chosen.snr_db)} dB", f"{ms(chosen.invoke_ms)} ms, with {_widths(chosen)}")
    equalised_db = _equalised_db(found)
    if equalised_db is not None:
        yield Tile("Equalised", f"{db_text(equalised_db)} dB", "with channel ranges evened out, at no cost in time")
    result = found.chosen_result
    if result.wanted_fps:
        held = "held" if result.holds(result.wanted_fps) else "not held"
        note = f"{rate(result.fps)} fps {'as chosen' if found.chosen else 'as it is'}"
        yield Tile(f"{result.wanted_fps:g} fps", held, note)


def _equalised_db(found: Precision) -> float | None:
    """Return the signal with the channels' ranges evened out, if that is worth doing."""
    equalised_db = found.equalised_snr_db
    return equalised_db if equalised_db is not None and equalised_db >= found.snr_db + _WORTHWHILE_DB else None


def _output_table(found: Precision) -> Table:
    chosen = _chosen_change(found)
    rows = []
    too_noisy = []
    for index, output in enumerate(found.outputs):
        name = f"{output.name} [{output.part}]" if output.part else output.name
        agreement = "-" if output.agreement is None else f"{output.agreement:.1%} ({output.agreement_of})"
        row = [name, f"{output.peak:.3g}", db_text(output.snr_db), f"{output.cosine:.4f}", agreement]
        rows.append([*row, db_text(chosen.outputs[index].snr_db)] if chosen else row)
        if found.min_snr_db is not None and output.snr_db < found.min_snr_db:
            too_noisy.append((index, _SNR_COLUMN))
    headings = ["~Output", ">Peak", ">SNR dB", ">Cosine", "Same as float", *([">Chosen dB"] if chosen else [])]
    has_parts = any(output.part for output in found.outputs)
    caption = "Parts of very different range are judged apart." if has_parts else ""
    return Table("Outputs", headings, rows, caption, alarming_cells=too_noisy, first=True, most_rows=12)


def _layer_table(found: Precision) -> Table:
    rows = []
    for layer in found.layers:
        mark = "" if layer.measured else "~"
        rows.append((layer.name, f"{mark}{layer.noise_share:.0%}", f"{mark}{layer.loss_db:.1f}", layer.why))
    caption = "A layer's loss is the signal that would come back if it alone were exact."
    if not all(layer.measured for layer in found.layers):
        caption += " ~ marks a share of layers that were measured together."
    headings = ("~Layer", ">Noise", ">Loss dB", "~Cause")
    return Table("Layers, the most harmful first", headings, rows, caption, most_rows=_WORST_LAYERS)


def _frontier_table(found: Precision) -> Table:
    rows = []
    for point in found.frontier:
        count = "all" if point.bits == 16 else str(len(point.names))
        mark = "chosen" if point == found.chosen else ""
        rows.append((count, ms(point.invoke_ms), db_text(point.snr_db), SHORT_VERDICTS[point.verdict], mark))
    headings = (">16-bit names", ">Latency ms", ">SNR dB", "Verdict", "")
    chosen = [index for index, point in enumerate(found.frontier) if point == found.chosen]
    caption = "The JSON document has each list's names."
    return Table("From the fastest to the truest", headings, rows, caption, chosen_rows=chosen)


def _basis(found: Precision) -> str:
    frames = found.frames
    if frames.held_out:
        used = f"{frames.calibrating} frames calibrated, and {frames.measuring} others measured."
    else:
        used = f"With only {counted(frames.found, 'frame')}, the same ones calibrated and measured, which flatters."
    assumed = sum(rule.status == "assumed" for rule in found.scheme)
    return (
        f"This is an estimate, and not TIDL bit for bit. It emulates quantization_scale_type {found.scale_type}; "
        f"the report lists its {len(found.scheme)} rules, {assumed} of them assumed. {used}"
    )


def _chosen_options(found: Precision) -> list[str]:
    chosen = _chosen_change(found)
    if chosen is None:
        return []
    if chosen.bits == 16:
        return ["For TI's compiler, the chosen point is `tensor_bits: 16`."]
    names = ", ".join(chosen.names)
    return [f"For TI's compiler, the chosen point is `advanced_options:output_feature_16bit_names_list: {names}`"]


def saved_step(found: Precision, folder: Path) -> NextStep:
    """Return the next step, which no longer asks for the emulated network to be written."""
    return _next_step(found, folder)


def _next_step(found: Precision, saved_in: Path | None = None) -> NextStep:
    threshold = found.min_snr_db
    if threshold is None and found.snr_db < _EXAMPLE_SNR_DB:
        words = f"Next, say how much signal you need. {_EXAMPLE_SNR_DB} dB is a cosine of about 0.995."
        return NextStep.of(words, _command(found, "precision", Option("min_snr", _EXAMPLE_SNR_DB)))
    wanted = [] if threshold is None else [Option("min_snr", f"{threshold:g}")]
    fixing = _command(found, "fix", *wanted, writes=True)
    if threshold is not None and found.snr_db < threshold:
        if found.chosen is None:
            words = "Next, let `fix` change the network itself, or retrain it with quantisation in the loop."
        else:
            words = "Next, let `fix` try the cures that cost no time, and write the model with its 16-bit list."
        return NextStep.of(words, fixing)
    emulated = (saved_in or Path()) / EMULATED_FILE
    words = f"Next, run your own metric on {emulated}, which has the model's inputs and outputs."
    if saved_in:
        return NextStep.of(f"{words} Then write the package to compile.", fixing)
    return NextStep.of(f"{words} This writes it.", _command(found, "precision", writes=True))


def _command(found: Precision, verb: str, *more: Option, writes: bool = False) -> str | None:
    if found.result.detail is None:
        return None
    request = found.result.detail.request
    from_config = request.network.source.options
    options = [Option("images", found.images)]
    for keyword, values, configured in (
        ("mean", request.options.input_mean, from_config.input_mean),
        ("scale", request.options.input_scale, from_config.input_scale),
    ):
        if values and values != configured:
            options.append(Option(keyword, ",".join(f"{value:.10g}" for value in values)))
    out = [out_option(verb, request.network.source.given)] if writes else []
    return command_line(verb, request, *options, *more, *out)


def _frontier_plot(found: Precision) -> Plot:
    points = found.frontier
    times_ms = [point.invoke_ms for point in points]
    labels = [text(f"{_widths(point)}: {listed(point.names, 3)}".removesuffix(": ")) for point in points]
    line = {"shape": "hv", "color": COLOURS["compute"]}  # between two lists, only the faster one's signal is on offer
    signals_db = [point.snr_db for point in points]
    frontier = {"type": "scatter", "mode": "lines+markers", "name": "16-bit lists", "line": line, "hovertext": labels}
    traces = [{**frontier, "x": times_ms, "y": signals_db}]

    def mark(name: str, time_ms: float, snr_db: float, symbol: str, colour: str) -> None:
        marker = {"size": 15, "symbol": symbol, "color": COLOURS[colour], "line": {"width": 2}}
        traces.append(markers(name, [time_ms], [snr_db], marker))

    mark("As it is", found.invoke_ms, found.snr_db, "square-open", "line")
    equalised_db = _equalised_db(found)
    if equalised_db is not None:
        mark("Equalised", found.invoke_ms, equalised_db, "diamond", "ddr")
    if found.chosen:
        mark("Chosen", found.chosen.invoke_ms, found.chosen.snr_db, "circle-open", "runs")
    if found.min_snr_db is not None:
        traces.append(rule_line(f"{found.min_snr_db:g} dB", [times_ms[0], times_ms[-1]], [found.min_snr_db] * 2))
    caption = "Each point is a list of 16-bit layers that was compiled, timed and emulated. Up and left is better."
    return Plot("frontier", "Time against fidelity", caption, figure(traces, "Latency (ms)", "Signal to noise (dB)"))
