"""The shell command that repeats a request."""

import shlex

from c7xsim.request import Request
from c7xsim.targets.options import PARSERS, Options

_NEGATIONS = {"high_res": ["--no-high-res"]}


def command_line(verb: str, request: Request, *more: str) -> str | None:
    """`c7xsim VERB MODEL` with a flag for each option that its config does not set. None for a model in memory."""
    source = request.network.source
    if not source.given:
        return None
    words = ["c7xsim", verb, source.given]
    if source.network_given:
        words += ["--model", source.network_given]
    from_config = source.options if source.config_path else Options()
    return shlex.join([*words, *flags_for(request.options, from_config), *more])


def flags_for(options: Options, base: Options) -> list[str]:
    """The flags that turn `base` into `options`."""
    flags = []
    for name in PARSERS:
        if getattr(options, name) not in (None, (), getattr(base, name)):
            flags += _flag(name, options)
    return flags


def _flag(name: str, options: Options) -> list[str]:
    flag = "--" + name.replace("_", "-")
    value = getattr(options, name)
    if isinstance(value, bool):
        return [flag] if value else _NEGATIONS.get(name, [])
    if name == "sdk":
        return [flag, value.with_patch]
    if name == "deny":
        return [flag, ",".join(value)]
    words = []
    if name == "overrides":
        for key, figure in value:
            words += ["--set", f"{key}={figure}"]
    elif name == "size":
        for input_name, (height, width) in value:
            words += [flag, f"{input_name}={height}x{width}" if input_name else f"{height}x{width}"]
    else:
        words = [flag, str(value)]
    return words
