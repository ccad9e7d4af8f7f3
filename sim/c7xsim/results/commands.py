"""The commands that a result suggests, written out with the user's own model and options."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from c7xsim.base.errors import Option
from c7xsim.base.files import is_file
from c7xsim.base.units import shape_text
from c7xsim.request import Request
from c7xsim.results.simulation import Result
from c7xsim.targets.options import PARSERS, Options

_MENTION = re.compile(r"`c7xsim (?P<verb>[a-z]+)(?P<switches>(?: --[a-z-]+)*)`")
_WHOLE_COMMAND = re.compile(r"`c7xsim[ .](?P<verb>[a-z]+)[^`]*`")
_NEED_ONLY_A_MODEL = ("run", "check", "advise", "fix", "probe")
_OUT_FOLDERS = {"fix": "fixed", "probe": "kit", "calibrate": "fit", "precision": "precision"}


def with_whole_commands(result: Result, request: Request) -> Result:
    """Return the result with every command that its findings mention written out for this request."""
    findings = [replace(finding, fix=completed(finding.fix, request)) for finding in result.findings]
    return replace(result, findings=tuple(findings))


def completed(words: str, request: Request) -> str:
    """Write out each mention such as `c7xsim fix --detect`, so that it runs as shown.

    A model in memory gets the Python call. A command that needs more than the model, such as a trace, is only named.
    """

    def whole(mention: re.Match[str]) -> str:
        verb = mention["verb"]
        switches = [Option(flag.removeprefix("--").replace("-", "_")) for flag in mention["switches"].split()]
        if verb not in _NEED_ONLY_A_MODEL:
            return _name(mention)
        if Option("detect") in switches and request.network.model.format != "onnx":
            return f"`{verb}{mention['switches']}` on an ONNX export"
        out = [out_option(verb, request.network.source.given)] if verb in _OUT_FOLDERS else []
        line = command_line(verb, request, *switches, *out)
        return f"`{line or _python_call(verb, request, switches)}`"

    return _MENTION.sub(whole, words)


def named_only(words: str) -> str:
    """Reduce each command to its name, for a model whose file will not outlive the result."""
    return _WHOLE_COMMAND.sub(_name, words)


def _name(command: re.Match[str]) -> str:
    return f"the `{command['verb']}` command"


def out_option(verb: str, *inputs: str | Path) -> Option:
    """Name a folder for a command that writes files. It is never a folder that holds one of the inputs."""
    folder = _OUT_FOLDERS[verb]
    while any(folder in Path(path).parts for path in inputs):
        folder += "_again"
    return Option("out", folder)


def _python_call(verb: str, request: Request, switches: list[Option]) -> str:
    values: dict[str, list[object]] = {}
    for option in (*options_between(Options(), request.options), *switches):
        keyword = option.keyword.removeprefix("no_")
        is_switch = option.value == ""
        values.setdefault(keyword, []).append(keyword == option.keyword if is_switch else option.value)
    arguments = ["model"]
    for keyword, given in values.items():
        is_list = len(given) > 1 or keyword == "overrides"
        arguments.append(f"{keyword}={given if is_list else given[0]!r}")
    return f"c7xsim.{'simulate' if verb == 'run' else verb}({', '.join(arguments)})"


def command_line(verb: str, request: Request, *more: Option) -> str | None:
    """Return the command, with the options that the config does not set, or None for a model in memory."""
    source = request.network.source
    if not source.given:
        return None
    network = [Option("network", source.network_given)] if source.network_given else []
    return shell_line(verb, [source.given], [*network, *_given_options(request), *more])


def after_comparing(request: Request, trace: str, from_board: bool) -> str | None:
    """Return the command that fits a device file to a board's trace, or else that writes a kit to time the model."""
    source = request.network.source
    if not from_board or source.network_given:  # `calibrate` cannot replace a config's network
        return command_line("probe", request, out_option("probe", source.given))
    if not source.given:
        return None
    options = [option for option in _given_options(request) if option != Option("exact")]
    return shell_line("calibrate", [trace], [Option("model", source.given), *options, out_option("calibrate", trace)])


def after_validating(table: Path, networks: str | Path | None, only_pairs: bool) -> str | None:
    """Return the command that fits a device file. Nothing is fitted to pairs, so they need their kit's other table."""
    if only_pairs:
        table = table.with_name("timings.csv")
    folder = [Option("networks", networks)] if networks else []
    return shell_line("calibrate", [str(table)], [*folder, out_option("calibrate", table)]) if is_file(table) else None


def shell_line(verb: str, arguments: Sequence[str], options: Iterable[Option]) -> str:
    """Write a command of c7xsim, quoted for a shell."""
    return shlex.join(["c7xsim", verb, *arguments, *as_words(options)])


def cd_line(folder: Path) -> str:
    """Write the shell's command that enters the folder."""
    return shlex.join(["cd", str(folder.absolute() if str(folder).startswith("-") else folder)])


def _given_options(request: Request) -> list[Option]:
    source = request.network.source
    return options_between(source.options if source.config_path else Options(), request.options)


def options_between(base: Options, wanted: Options) -> list[Option]:
    """Return the options that a user would give to turn `base` into `wanted`."""
    options = []
    for name in PARSERS:
        value = getattr(wanted, name)
        if value not in (None, (), getattr(base, name)):
            options += _as_typed(name, value)
    return options


def as_words(options: Iterable[Option]) -> list[str]:
    """Return the options as the words of a command line."""
    words = []
    for option in options:
        words += [option.flag] if option.value == "" else [option.flag, str(option.value)]
    return words


def _as_typed(name: str, value: Any) -> list[Option]:
    match name, value:
        case "high_res", False:
            return [Option("no_high_res")]
        case _, bool():
            return [Option(name)] if value else []
        case "sdk", _:
            return [Option(name, value.with_patch)]
        case "deny", _:
            return [Option(name, ",".join(value))]
        case "overrides", _:
            return [Option(name, f"{key}={figure}") for key, figure in value]
        case "size" | "shape", _:
            return [Option(name, f"{entry}={shape_text(sides)}".removeprefix("=")) for entry, sides in value]
    return [Option(name, value)]
