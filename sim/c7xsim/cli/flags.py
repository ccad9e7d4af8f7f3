"""Options that several commands share. Values are checked where the Python API's are."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]


def _all(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


release = _all(
    click.option("--sdk", metavar="RELEASE", help="As 9.2 or 09_02_07_00.  [default: 11.2]"),
    click.option(
        "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change a device figure, as in l3.size_kib=2048."
    ),
)
device = _all(
    click.option(
        "--device",
        metavar="NAME|FILE",
        help="See `c7xsim devices`; or a device YAML, or TI's device_config.cfg.  [default: tda4vm]",
    ),
    release,
)
compilation = _all(
    device,
    click.option(
        "--flow",
        metavar="tidlrt|osrt",
        help="A refused layer is an error, or runs on the Arm.  [default: tidlrt for import configs and Caffe]",
    ),
    click.option("--size", multiple=True, metavar="[NAME=]HxW", help="Input height and width.  [default: the model's]"),
    click.option("--bits", metavar="8|16|32", help="Precision.  [default: 8]"),
    click.option("--batch", metavar="N", help="Frames in a call."),
    click.option("--cores", metavar="N", help="C7x cores that share the network."),
    click.option("--high-res/--no-high-res", default=None, help="TIDL's high-resolution optimisation."),
    click.option("--input-type", metavar="TYPE", help="uint8, int8, uint16, int16 or float32."),
    click.option("--data-convert", metavar="0-3", help="Convert on the C7x: 1 inputs, 2 outputs, 3 both."),
    click.option("--deny", multiple=True, metavar="NAMES", help="Operator types or node names to keep on the Arm."),
)
exact = click.option("--exact", is_flag=True, default=None, help="Simulate every block, with no steady-state shortcut.")
simulation = _all(
    click.argument("model"),
    compilation,
    click.option(
        "--model", "network", metavar="FILE", help="Use this network in place of the one that the config names."
    ),
    exact,
)
jobs = click.option("--jobs", type=int, metavar="N", help="Processes.  [default: all cores]")
many_points = _all(jobs, click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."))
networks = click.option("--networks", metavar="DIR", help="Where the table's models are.  [default: beside the table]")
strict = click.option("--strict", is_flag=True, help="Exit with 1 unless the verdict is `runs`, and any --fps holds.")
fps = click.option("--fps", type=float, metavar="N", help="The frame rate to hold.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document, and nothing else.")
output = _all(
    as_json,
    click.option(
        "--out",
        metavar="DIR",
        type=click.Path(file_okay=False, writable=True, path_type=Path),
        help="Write report.html, result.json and the table as CSV.",
    ),
)
study = _all(simulation, many_points, strict, output)
