"""What holds for every report. A new type of result, or a new plot of time, fails here until it is listed."""

import html
import pkgutil
import re
import shlex
from importlib import import_module

import pytest
from click.testing import CliRunner

import c7xsim
from c7xsim import results
from c7xsim.cli import commands
from c7xsim.report.presenter import Presenter
from c7xsim.results.answer import Answer

TIME_UNIT = re.compile(r"\b(ms|µs|s|cycles)\)?$")
OF_THE_NETWORK = ("--device", "--sdk", "--set", "--size", "--bits", "--batch", "--cores")


def test_every_type_of_result_has_a_sample(every_answer):
    for module in pkgutil.iter_modules(results.__path__):
        import_module(f"{results.__name__}.{module.name}")
    assert {type(answer) for answer in every_answer} == set(Answer.__subclasses__())


def is_of_time(plot):
    axes = plot.figure["layout"]["xaxis"], plot.figure["layout"]["yaxis"]
    units = [words for axis in axes for words in (axis["title"]["text"], axis.get("ticksuffix", ""))]
    units += [trace["name"] for trace in plot.figure["data"] if trace["type"] == "heatmap"]
    return any(TIME_UNIT.search(unit) and "/s" not in unit for unit in units)


def values(plot, axis, *names, **having):
    """Return the values on an axis of the traces that have one of these names, and these settings."""
    traces = [trace for trace in plot.figure["data"] if not names or trace.get("name") in names]
    return [value for trace in traces if having.items() <= trace.items() for value in trace[axis]]


def invoke_ms(result):
    return result.latency_ms.invoke


# Each function below returns what a plot draws, and the headline's figures that it must equal.
def layer_bars(result, plot):
    return sum(values(plot, "y", type="bar")) / 1e3, invoke_ms(result)


def whole_call(result, plot):
    return plot.figure["layout"]["xaxis"]["range"], [0, invoke_ms(result)]


def marked_points(study, plot):
    drawn = values(plot, "y", mode="markers") or [time for row in values(plot, "z", type="heatmap") for time in row]
    return sorted(set(drawn)), sorted({point.invoke_ms or 0 for point in study.points})


def moved_layers(study, plot):
    first, second = study.compared_points
    return sum(values(plot, "x")), second.invoke_ms - first.invoke_ms


def before_and_after(fix, plot):
    totals = {"Before": 0, "After": 0}
    for bar, time_ms in zip(values(plot, "y"), values(plot, "x"), strict=True):
        totals[bar] += time_ms
    return totals, {"Before": invoke_ms(fix.before), "After": fix.invoke_ms}


def frontier(found, plot):
    return values(plot, "x", "As it is", "Chosen"), [found.invoke_ms, found.chosen.invoke_ms]


def steps(diff, plot):
    *leading, after_ms = values(plot, "x")
    return [leading[0], sum(leading), after_ms], [invoke_ms(diff.before), invoke_ms(diff.after), invoke_ms(diff.after)]


def changes(diff, plot):
    return sum(values(plot, "y")), invoke_ms(diff.after) - invoke_ms(diff.before)


def running_totals(diff, plot):
    return [trace["y"][-1] for trace in plot.figure["data"]], [invoke_ms(diff.before), invoke_ms(diff.after)]


def ways(system, plot):
    (network,) = system.networks
    return values(plot, "x", "Mean", "Worst"), [network.mean_ms, network.worst_ms]


def first_calls(system, plot):
    on_its_way, in_its_call = (trace["x"][-1] for trace in plot.figure["data"])
    return on_its_way + in_its_call, system.networks[0].mean_ms


def frames(system, plot):
    return max(values(plot, "y")), system.networks[0].worst_ms


def cycle_bars(comparison, plot):
    axis = "x" if plot.name == "types" else "y"
    return [sum(values(plot, axis, side)) for side in ("Board", "Simulated")], cycle_totals(comparison)


def cycle_points(comparison, plot):
    return [1e3 * sum(values(plot, axis, mode="markers")) for axis in "xy"], cycle_totals(comparison)


def cycle_totals(comparison):
    pairs = comparison.layers
    return [sum(pair.reference_cycles for pair in pairs), sum(pair.cycles for pair in pairs)]


def mean_error(validation, plot, *names):
    measured, simulated = (values(plot, axis, *names, mode="markers") for axis in "xy")
    errors = [abs(ours / theirs - 1) for ours, theirs in zip(simulated, measured, strict=True)]
    return sum(errors) / len(errors), validation.mean_error


PLOTS_OF_TIME = {
    "Result": {"layers": layer_bars, "timeline": whole_call, "bandwidth": whole_call, "l3": whole_call},
    "Sweep": {"latency": marked_points},
    "Study": {"grid": marked_points, "moved": moved_layers},
    "Fix": {"time": before_and_after},
    "Precision": {"frontier": frontier},
    "Diff": {"steps": steps, "changes": changes, "running": running_totals},
    "SystemResult": {"ways": ways, "calls": first_calls, "latency": frames},
    "Comparison": {"types": cycle_bars, "layers": cycle_bars, "scatter": cycle_points},
    "Validation": {"scatter": mean_error},
    "Calibration": {"scatter": lambda calibration, plot: mean_error(calibration.after, plot, "After")},
}


def test_every_plot_of_time_sums_to_its_headline(every_answer):
    checked = set()
    for answer in every_answer:
        kind = type(answer).__name__
        for plot in filter(is_of_time, Presenter(answer).plots()):
            assert plot.name in PLOTS_OF_TIME.get(kind, {}), f"Say how {kind}'s plot {plot.name} adds up."
            drawn, headline = PLOTS_OF_TIME[kind][plot.name](answer, plot)
            assert drawn == pytest.approx(headline, rel=0.003), (kind, plot.name)
            checked.add((kind, plot.name))
    assert checked == {(kind, name) for kind, names in PLOTS_OF_TIME.items() for name in names}


def saved_page(answer, folder):
    answer.save(folder)
    page = (folder / "report.html").read_text(encoding="utf-8")
    return page[: page.index("</main>")]


def commands_in(page):
    return [html.unescape(line) for line in re.findall(r'class="command"><code>([^<]+)</code>', page)]


def printed_commands(answer, page):
    """Return the commands of the terminal's text, the JSON document and the page, as a reader would copy them."""
    text = str(answer).replace("\\\n", "")
    lines = re.findall(r"`(c7xsim [^`]+)`", text + answer.to_json())
    lines += re.findall(r"^c7xsim .*", text, re.MULTILINE)
    lines += map(html.unescape, re.findall(r"<code>(c7xsim [^<]+)</code>", page))
    assert not [line for line in lines if "\n" in line], "A shell would end the command at the break."
    return {tuple(shlex.split(line, comments=True)[1:]) for line in lines}


@pytest.fixture(scope="module")
def forms_that_ran():
    return set()


def test_every_page_ends_with_a_command_and_every_command_runs_as_shown(answer, forms_that_ran, tmp_path, monkeypatch):
    """Every command is parsed. To keep this quick, only one is run of those with the same verb and flags."""
    page = saved_page(answer, tmp_path / "saved")
    assert commands_in(page.partition('id="next"')[2]) or isinstance(answer, c7xsim.Listing)
    for number, (verb, *arguments) in enumerate(sorted(printed_commands(answer, page))):
        folder = tmp_path / str(number)
        folder.mkdir()
        monkeypatch.chdir(folder)
        commands.get_command(None, verb).make_context(verb, list(arguments))
        assert not [word for word in arguments if re.fullmatch("[A-Z]{3,}", word)], "This is a placeholder."
        form = verb, *(word for word in arguments if word.startswith("--") and word not in OF_THE_NETWORK)
        if form not in forms_that_ran:
            forms_that_ran.add(form)
            done = CliRunner().invoke(commands, [verb, *arguments], standalone_mode=False)
            assert done.exception is None, (verb, arguments)
