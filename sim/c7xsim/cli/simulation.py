"""The commands `run` and `check`."""

from pathlib import Path
from typing import Any

import click

from c7xsim.api import simulation as api
from c7xsim.cli import flags
from c7xsim.cli.output import deliver, result_status
from c7xsim.report.views.run import check_view, run_view


@click.command()
@flags.simulation
@flags.fps
@flags.strict
@flags.allow_arm
@click.option("--all-layers", is_flag=True, help="List every layer, and not only the slowest.")
@flags.output
def run(
    model: str, strict: bool, allow_arm: bool, all_layers: bool, as_json: bool, out: Path | None, **options: Any
) -> int:
    """Show how fast a network runs, and where the time goes.

    MODEL is a zoo name, an ONNX, TFLite or Caffe file, a TIDL import config, a model-zoo YAML or a compiled package.
    """
    result = api.simulate(model, **options)
    deliver(result, as_json, out, run_view(result, all_layers))
    return result_status(result, strict, allow_arm)


@click.command()
@flags.simulation
@flags.fps
@flags.strict
@flags.allow_arm
@flags.output
def check(model: str, strict: bool, allow_arm: bool, as_json: bool, out: Path | None, **options: Any) -> int:
    """Show whether a network will run, and the memory it needs.

    This prints the verdict, the findings, the use of each memory, and the buffers that the application must allocate.
    MODEL is as for `c7xsim run`.
    """
    result = api.check(model, **options)
    deliver(result, as_json, out, check_view(result))
    return result_status(result, strict, allow_arm)
