"""The figures of the blocks around the C7x that a camera product uses, and of the DDR traffic of its software."""

from dataclasses import dataclass

from c7xsim.targets.figure import Figure, figure

_FIT = "least squares on the DDR counters of measurements/pipelines.csv; docs/products.md has the method"


@dataclass(frozen=True)
class Media:
    """The image processor (ISP and scaler), the video codec, and the Arm's work on frames."""

    isp_count: int = figure("units", 1, 64, "ISPs (VISS), which turn raw frames into colour")
    isp_mp_s: float = figure("MP/s", 1, 1e5, "Pixels through one ISP, after its set-up for each frame")
    scaler_count: int = figure("units", 1, 64, "Scaler (MSC) inputs that work at once")
    scaler_mp_s: float = figure("MP/s", 1, 1e5, "NV12 pixels that one scaler input reads")
    codec_count: int = figure("units", 1, 64, "H.264 and H.265 codecs")
    codec_mp_s: float = figure("MP/s", 1, 1e5, "Pixels that one codec decodes or encodes")
    jpeg_mp_s: float = figure("MP/s", 1, 1e5, "JPEG pixels that one Arm core decodes or encodes")
    convert_mp_s: float = figure("MP/s", 1, 1e5, "Pixels whose colour format one Arm core converts")

    # These figures belong to the software more than to the chip, so they are the same on every chip.
    idle_mb_s: float = figure(
        "MB/s", 0, 1e5, "DDR traffic of an idle system", Figure(25, "documented", "TDA4VM: 23 to 26 (Fox-Red-Labs)")
    )
    codec_extra_bytes: float = figure(
        "B/pixel", 0, 1000, "DDR traffic of an H.264 or H.265 frame, beyond one pass", Figure(6.3, "fitted", _FIT)
    )
    jpeg_extra_bytes: float = figure(
        "B/pixel", 0, 1000, "DDR traffic of a JPEG camera's frame, beyond one pass", Figure(49.1, "fitted", _FIT)
    )
    input_extra_bytes: float = figure(
        "B/pixel", 0, 1000, "DDR traffic of a network's input, beyond its passes", Figure(40.3, "fitted", _FIT)
    )
    window_extra_bytes: float = figure(
        "B/pixel", 0, 1000, "DDR traffic of a window on the display, beyond its passes", Figure(3.0, "fitted", _FIT)
    )
