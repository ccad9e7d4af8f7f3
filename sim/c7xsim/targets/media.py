"""The figures of the blocks around the C7x that a camera product uses, and of the DDR traffic of its software."""

from msgspec import Struct

from c7xsim.targets.figure import Figure, figure

_FIT = "least squares on the DDR counters of measurements/pipelines.csv; docs/reference/products.md has the method"
_AS_ON_MOST = "as on most of TI's chips"
_NO_LIMIT = "no limit was found"


class Media(Struct, frozen=True):
    """The image processor (ISP and scaler), the video codec, and the Arm's work on frames."""

    isp_count: int = figure("units", 1, 64, "ISPs (VISS), which turn raw frames into colour")
    isp_mp_s: float = figure("MP/s", 1, 1e5, "Pixels through one ISP, after its set-up for each frame")
    scaler_count: int = figure("units", 1, 64, "Scaler (MSC) inputs that work at once")
    scaler_mp_s: float = figure("MP/s", 1, 1e5, "NV12 pixels that one scaler input reads")
    codec_count: int = figure("units", 1, 64, "H.264 and H.265 codecs")
    codec_mp_s: float = figure("MP/s", 1, 1e5, "Pixels that one codec decodes, or encodes if no encoder does")
    jpeg_mp_s: float = figure("MP/s", 1, 1e5, "JPEG pixels that one Arm core decodes or encodes")
    convert_mp_s: float = figure("MP/s", 1, 1e5, "Pixels whose colour format one Arm core converts")
    encoder_mp_s: float = figure(
        "MP/s", 0, 1e5, "Pixels through a separate video encoder; 0 for none", Figure(0, "assumed", _AS_ON_MOST)
    )
    encoder_frame_mp: float = figure(
        "MP", 0, 1e4, "Largest frame that can be encoded; 0 for no known limit", Figure(0, "assumed", _NO_LIMIT)
    )
    encodes_h265: int = figure("flag", 0, 1, "H.265 can be encoded, besides H.264", Figure(1, "assumed", _AS_ON_MOST))
    jpeg_encoder_mp_s: float = figure(
        "MP/s", 0, 1e5, "Pixels through a JPEG encoder; 0 if the Arm encodes", Figure(0, "assumed", _AS_ON_MOST)
    )
    display_mp_s: float = figure(
        "MP/s", 0, 1e5, "Most pixels that one display shows; 0 for no known limit", Figure(0, "assumed", _NO_LIMIT)
    )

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
