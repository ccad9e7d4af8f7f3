"""The whole chip's DDR traffic, against the measured pipelines; and the fit of the figures that it rests on."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import prod
from pathlib import Path
from statistics import fmean

import numpy as np

import c7xsim
from c7xsim.targets.loading import built_in_devices
from c7xsim.targets.schema import SPECS
from tables.markdown import table

MEASUREMENTS = Path(__file__).resolve().parents[2] / "measurements"
FITTED = ("media.codec_extra_bytes", "media.input_extra_bytes", "media.window_extra_bytes", "media.jpeg_extra_bytes")
SHIPPED = np.array([SPECS[key].default.value for key in FITTED])
DISPLAY = (1080, 1920)
FORMATS = {"raw camera": "raw8", "h264 file": "h264", "usb camera": "mjpeg", "image file": "nv12"}
HARDWARE_SOURCES = ("raw camera", "h264 file")


@dataclass(frozen=True, eq=False)
class Pipeline:
    """One measured demo. Traffic is in MB/s."""

    row: dict[str, str]
    measured: float
    simulated: float
    holds: bool
    megapixels_a_second: np.ndarray  # that each fitted figure is paid on

    def error(self, figures: np.ndarray = SHIPPED) -> float:
        """Traffic is linear in the figures, so other values need no new run."""
        return (self.simulated + self.megapixels_a_second @ (figures - SHIPPED)) / self.measured - 1


def workload_of(row: dict[str, str]) -> dict[str, object]:
    """Turn a row of pipelines.csv into a workload."""
    width, height = row["source_size"].split("x")
    camera = {"name": "camera", "size": f"{height}x{width}", "fps": row["fps"], "format": FORMATS[row["source_kind"]]}
    return {
        "device": row["device"],
        "sdk": row["sdk"] or None,
        "cameras": [camera],
        "display": {"size": DISPLAY, "fps": 60} if row["display"] == "yes" else None,
        "networks": [{"model": MEASUREMENTS / "networks" / row["model"], "camera": "camera", "flow": row["flow"]}],
    }


@cache
def pipelines() -> list[Pipeline]:
    """Simulate every row of pipelines.csv."""
    with (MEASUREMENTS / "pipelines.csv").open(encoding="utf-8", newline="") as file:
        return [_pipeline(row) for row in csv.DictReader(file)]


def _pipeline(row: dict[str, str]) -> Pipeline:
    result = c7xsim.system(workload_of(row))
    camera = result.cameras[0]
    coded_pixels = prod(camera.size) if camera.format == "h264" else 0
    jpeg_pixels = prod(camera.size) if camera.format == "mjpeg" else 0
    window_pixels = prod(map(min, camera.size, DISPLAY)) if row["display"] == "yes" else 0
    pixels = np.array([coded_pixels, prod(result.networks[0].size), window_pixels, jpeg_pixels])
    measured = float(row["ddr_read_mb_s"]) + float(row["ddr_write_mb_s"])
    return Pipeline(row, measured, 1e3 * result.ddr_gb_s, result.holds, pixels * camera.fps / 1e6)


def from_sources(*sources: str) -> list[Pipeline]:
    return [pipeline for pipeline in pipelines() if pipeline.row["source_kind"] in sources]


def fit(rows: list[Pipeline]) -> np.ndarray:
    """The USB cameras differ widely among themselves, so they settle only their own figure, after the others."""
    figures = np.zeros(len(FITTED))
    for sources, unknown in ((HARDWARE_SOURCES, slice(0, -1)), (("usb camera",), slice(-1, None))):
        chosen = [row for row in rows if row.row["source_kind"] in sources]
        if chosen:
            slopes = np.array([row.megapixels_a_second[unknown] / row.measured for row in chosen])
            residuals = np.array([-row.error(figures) for row in chosen])
            figures[unknown] = np.linalg.lstsq(slopes, residuals, rcond=None)[0]
    return figures


def left_out_errors(rows: list[Pipeline], group_of: Callable[[dict[str, str]], str]) -> list[float]:
    """Return each row's error, with the figures fitted to all other groups."""
    errors = []
    for row in rows:
        others = [other for other in pipelines() if group_of(other.row) != group_of(row.row)]
        errors.append(row.error(fit(others)))
    return errors


def _software(row: dict[str, str]) -> str:
    return "vision_apps" if row["note"].startswith("vision_apps") else "Edge AI SDK"


def errors() -> str:
    hardware = from_sources(*HARDWARE_SOURCES)
    usb = from_sources("usb camera")
    cases = {
        "**Raw cameras and H.264**, as shipped: the rows that were fitted": [row.error() for row in hardware],
        "The same, with each network left out of the fit": left_out_errors(hardware, lambda row: row["model"]),
        "With each chip left out": left_out_errors(hardware, lambda row: row["device"]),
        "With each of the two software stacks left out": left_out_errors(hardware, _software),
        "With nothing fitted: the four figures at 0": [row.error(np.zeros(len(FITTED))) for row in hardware],
        "**USB cameras** (`mjpeg`), as shipped: fitted": [row.error() for row in usb],
        "The same, with each network left out": left_out_errors(usb, lambda row: row["model"]),
        "**Image files** (as `nv12`): never fitted": [row.error() for row in from_sources("image file")],
    }
    rows = []
    for name, values in cases.items():
        mean_error = fmean(map(abs, values))
        rows.append((name, len(values), f"{mean_error:.1%}", f"{fmean(values):+.1%}", f"{max(values, key=abs):+.0%}"))
    return table("Pipelines|Rows|Mean error|Bias|Worst", rows)


def figures() -> str:
    rows = []
    for key, shipped, refitted in zip(FITTED, SHIPPED, fit(pipelines()), strict=True):
        rows.append((f"`{key}`", SPECS[key].meaning, f"{shipped:g}", f"{refitted:.1f}"))
    return table("Figure|Meaning|Shipped, bytes a pixel|Fitted to the present model", rows)


def blocks() -> str:
    rows = []
    for device in built_in_devices():
        if device.name != device.chip:
            continue
        cells = []
        for block in ("isp", "scaler", "codec"):
            rate = device.figures[f"media.{block}_mp_s"]
            cells.append(f"{device.figures[f'media.{block}_count'].value} x {rate.value:g}, {rate.status}")
        rows.append((f"`{device.name}`", *cells, device.arm.count))
    return table("Chip|ISP, MP/s|Scaler, MP/s|Codec, MP/s|Arm cores", rows)
