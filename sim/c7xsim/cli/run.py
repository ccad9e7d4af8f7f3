"""`c7xsim run`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.simulation import simulate
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, verdict_status
from c7xsim.report.views import run


@click.command("run")
@flags.simulation
@flags.strict
@flags.output
def command(model: str, strict: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """How fast is it, and where does the time go?

    MODEL is a zoo name, an ONNX, TFLite or Caffe file, a TIDL import config or a model-zoo YAML.
    """
    result = simulate(model, **options)
    return deliver(result, as_json, out, run.view(result, buffers=False)) or verdict_status([result.verdict], strict)
