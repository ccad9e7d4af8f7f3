"""`c7xsim run`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api.simulation import simulate
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, result_status
from c7xsim.report.views import run


@click.command("run")
@flags.simulation
@flags.fps
@flags.strict
@click.option("--all-layers", is_flag=True, help="List every layer, and not only the slowest.")
@flags.output
def command(model: str, strict: bool, all_layers: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """How fast is it, and where does the time go?

    MODEL is a zoo name, an ONNX, TFLite or Caffe file, a TIDL import config, a model-zoo YAML or a compiled package.
    """
    result = simulate(model, **options)
    deliver(result, as_json, out, run.view(result, buffers=False, every_layer=all_layers))
    return result_status(result, strict)
