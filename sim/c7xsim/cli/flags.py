"""Several commands share these options. The Python API checks their values."""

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


def out(purpose: str) -> Decorator:
    """Return the flag --out, with a command's own words for what it writes."""
    return click.option(
        "--out", metavar="DIR", type=click.Path(file_okay=False, writable=True, path_type=Path), help=purpose
    )


release = _all(
    click.option("--sdk", metavar="RELEASE", help="Simulate this SDK release, as 9.2 or 09_02_07_00.  [default: 11.2]"),
    click.option(
        "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change a device figure, as in l3.size_kib=2048."
    ),
)
device = _all(
    click.option(
        "--device",
        metavar="NAME|FILE",
        help="Simulate one of `c7xsim devices`, a device YAML or TI's device_config.cfg.  [default: tda4vm]",
    ),
    release,
)
compilation = _all(
    device,
    click.option(
        "--flow",
        metavar="tidlrt|osrt",
        help="A layer that TIDL refuses is an error with tidlrt, and runs on the Arm with osrt.  "
        "[default: tidlrt for import configs and Caffe, else osrt]",
    ),
    click.option(
        "--size", multiple=True, metavar="[NAME=]HxW", help="Set the input's height and width.  [default: the model's]"
    ),
    click.option(
        "--shape",
        multiple=True,
        metavar="[NAME=]AxB",
        help="Set the whole shape of an input, as in 1x16000.",
    ),
    click.option("--bits", metavar="8|16|32", help="Compute at this precision.  [default: 8]"),
    click.option("--batch", metavar="N", help="Put this many frames in a call.  [default: the model's]"),
    click.option("--cores", metavar="N", help="Share the network among this many C7x cores.  [default: 1]"),
    click.option("--high-res/--no-high-res", default=None, help="Turn TIDL's high-resolution optimisation on or off."),
    click.option(
        "--input-type", metavar="TYPE", help="The application hands over uint8, int8, uint16, int16 or float32."
    ),
    click.option(
        "--data-convert", metavar="0-3", help="Let the C7x convert nothing (0), inputs (1), outputs (2) or both (3)."
    ),
    click.option("--deny", multiple=True, metavar="NAMES", help="Keep these operator types or nodes on the Arm."),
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
jobs = click.option("--jobs", type=int, metavar="N", help="Use this many processes.  [default: all cores]")
many_points = _all(jobs, click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."))
strict = click.option("--strict", is_flag=True, help="Exit with 1 unless the verdict is `runs`, and any --fps holds.")
allow_arm = click.option(
    "--allow-arm", is_flag=True, help="Let nodes that a deny list put on the Arm pass the gate. Refused nodes do not."
)
fps = click.option("--fps", type=float, metavar="N", help="Judge whether this frame rate is held.")
signal = _all(
    click.option("--mean", metavar="A,B,C", help="Take this from pixels of 0 to 255.  [default: the config's, or 0]"),
    click.option("--scale", metavar="A,B,C", help="Then multiply them by this.  [default: the config's, or 1]"),
    click.option("--min-snr", metavar="DB", help="Choose the fastest 16-bit list that keeps this much signal."),
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document, and nothing else.")
output = _all(as_json, out("Write report.html, result.json and the table as CSV."))
study = _all(simulation, many_points, strict, output)
