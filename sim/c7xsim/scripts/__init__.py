"""Scripts that c7xsim copies into a kit or a package. Each stands alone beside TI's tools, on Python 3.10."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

_SCHEMA = 1


def script_text(name: str) -> str:
    """Return the text of one of the scripts, such as compile.py."""
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def compile_json(soc: str, sdk: str, models: Sequence[Mapping[str, Any]]) -> str:
    """Return the text of compile.json. The docstring of compile.py lists the keys of a model."""
    return json.dumps({"schema": _SCHEMA, "soc": soc, "sdk": sdk, "models": list(models)}, indent=1) + "\n"
