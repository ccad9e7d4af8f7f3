"""The shell command that repeats a request."""

import shlex
from typing import Any

from c7xsim.base.errors import Option
from c7xsim.base.units import shape_text
from c7xsim.request import Request
from c7xsim.targets.options import PARSERS, Options


def command_line(verb: str, request: Request, *more: Option) -> str | None:
    """Return the command, with the options that the config does not set, or None for a model in memory."""
    source = request.network.source
    if not source.given:
        return None
    network = [Option("network", source.network_given)] if source.network_given else []
    from_config = source.options if source.config_path else Options()
    options = [*network, *options_between(from_config, request.options), *more]
    return shlex.join(["c7xsim", verb, source.given, *as_words(options)])


def options_between(base: Options, wanted: Options) -> list[Option]:
    """Return the options that a user would give to turn `base` into `wanted`."""
    options = []
    for name in PARSERS:
        value = getattr(wanted, name)
        if value not in (None, (), getattr(base, name)):
            options += _as_typed(name, value)
    return options


def as_words(options: list[Option]) -> list[str]:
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
