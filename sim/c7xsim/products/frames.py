"""The passes that a camera's frames make through the chip, and the DDR traffic that goes on beside them.

camera -> ISP or decoder -+-> encoder
                          +-> scaler -+-> scaler again -> Arm (tensor) -> network
                                      +-> scaler again -> scaler (mosaic) -> display, encoder

A later stage starts from a crop:  scaler -> Arm (tensor) -> network
"""

from collections.abc import Iterator, Sequence
from math import ceil, prod, sqrt

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import ceil_div, shape_text
from c7xsim.base.values import Size
from c7xsim.products.engine.camera import FRAME_BUFFERS, Branch
from c7xsim.products.engine.chip import Pass, Processor
from c7xsim.products.request import CompiledNetwork
from c7xsim.products.workloads.workload import (
    CODED_FORMATS,
    RAW_FORMATS,
    Camera,
    Output,
    OutputWindow,
    Stream,
    Workload,
)
from c7xsim.targets.schema import Device

_NV12_BYTES = 1.5  # for each pixel, in the format that the blocks hand each other
_MOST_SHRINK = 4  # along each side, in one pass of the scaler (SPRAD74, section 5)
_SCALER_OUTPUTS = 10  # from one pass (SPRAD74, section 5)


class MediaWork(Struct, frozen=True):
    """The work that a workload's cameras and outputs give one device."""

    cameras: Sequence[Branch]
    steady_gb_s: dict[str, float]  # by master
    crops: Sequence[Sequence[Pass]]  # for each network, what makes a crop into its tensor
    buffer_bytes: int
    obstacles: Sequence[str]  # sentences on what the device cannot do at any load


class _Consumer(Struct, frozen=True):
    """A network or a window, which needs a camera's frames at its own size."""

    size: Size
    branch: Branch  # what happens to a frame once it has that size
    extra_bytes: float  # the software's fitted DDR traffic for each frame


def media_work_of(workload: Workload, networks: Sequence[CompiledNetwork], device: Device) -> MediaWork:
    """Return each camera's tree of passes, and the traffic that no pass accounts for."""
    bytes_per_s = {"capture": 0.0, "display": 0.0, "software": 0.0}
    if workload.cameras or workload.outputs:
        bytes_per_s["software"] += device.media.idle_mb_s * 1e6
    consumers: dict[str, list[_Consumer]] = {camera.name: [] for camera in workload.cameras}
    crops: list[list[Pass]] = [[] for _ in networks]
    for index, (stream, network) in enumerate(zip(workload.streams, networks, strict=True)):
        for name in stream.cameras:
            consumers[name].append(_network_input(index, stream, network, device))
        if stream.after and network.result.size:
            crop = _network_input(index, stream, network, device)
            # A crop is taken to be as large in the frame as the network's input.
            crops[index] = [_scaler_pass(prod(crop.size), prod(crop.size), device), *crop.branch.passes]
            bytes_per_s["software"] += crop.extra_bytes * stream.fps
    outputs = [_in_a_possible_mode(output, device) for output in workload.outputs]
    for output in outputs:
        bytes_per_s["display"] += prod(output.size) * _NV12_BYTES * (output.refresh_fps or 0)
        for window, consumer in zip(output.windows, _windows(output, workload.cameras, device), strict=True):
            consumers[window.camera].append(consumer)

    roots = []
    for camera in workload.cameras:
        roots.append(_root(camera, consumers[camera.name], device))
        bytes_per_s["capture"] += prod(camera.size) * _captured_bytes(camera.format) * camera.fps
        if camera.format == "mjpeg":
            bytes_per_s["software"] += prod(camera.size) * device.media.jpeg_extra_bytes * camera.fps
        for consumer in consumers[camera.name]:
            bytes_per_s["software"] += consumer.extra_bytes * consumer.branch.fps

    steady_gb_s = {master: rate / 1e9 for master, rate in bytes_per_s.items()}
    steady_gb_s["background"] = workload.background_ddr_gb_s

    pictures = [prod(camera.size) * _captured_bytes(camera.format) for camera in workload.cameras]
    pictures += [prod(output.size) * _NV12_BYTES for output in outputs]
    pictures += [each.buffer_bytes for root in roots for branch in root.walk() for each in branch.passes]
    pictures += [each.buffer_bytes for passes in crops for each in passes]
    obstacles = list(dict.fromkeys(_obstacles(workload.cameras, outputs, device)))
    return MediaWork(roots, steady_gb_s, crops, round(FRAME_BUFFERS * sum(pictures)), obstacles)


def _in_a_possible_mode(output: Output, device: Device) -> Output:
    """Halve a display's rate if the workload does not state it and the chip cannot drive the usual one."""
    if output.refresh_fps and not output.has_fixed_rate and _is_too_fast(output, device):
        return replace(output, refresh_fps=output.refresh_fps / 2)
    return output


def _is_too_fast(output: Output, device: Device) -> bool:
    return 0 < device.media.display_mp_s < prod(output.size) * (output.refresh_fps or 0) / 1e6


def _obstacles(cameras: Sequence[Camera], outputs: Sequence[Output], device: Device) -> Iterator[str]:
    media = device.media
    pictures: list[Camera | Output] = [*cameras, *outputs]
    for picture in pictures:
        if picture.record == "h265" and not media.encodes_h265:
            yield "The encoder writes H.264 only, not H.265."
        if picture.record in ("h264", "h265") and 0 < media.encoder_frame_mp < prod(picture.size) / 1e6:
            size = shape_text(picture.size)
            yield f"The encoder takes frames of at most {media.encoder_frame_mp:g} MP, and {size} is larger."
    for output in outputs:
        if _is_too_fast(output, device):
            most_fps = int(media.display_mp_s * 1e6 / prod(output.size))
            yield f"A display of {shape_text(output.size)} gets at most {most_fps} fps, not {output.refresh_fps:g}."


def _captured_bytes(pixel_format: str) -> float:
    """Return the bytes captured for a pixel. Raw pixels above 8 bits are taken to use 16, and coded streams none."""
    if pixel_format in CODED_FORMATS:
        return 0
    return {"raw8": 1, "nv12": _NV12_BYTES}.get(pixel_format, 2)


def _root(camera: Camera, consumers: Sequence[_Consumer], device: Device) -> Branch:
    pixels = prod(camera.size)
    passes = []
    if camera.format in RAW_FORMATS:
        read_bytes = pixels * _captured_bytes(camera.format)
        passes.append(_pass("isp", pixels / device.media.isp_mp_s, read_bytes, pixels * _NV12_BYTES, device))
    elif camera.format in CODED_FORMATS:
        passes.append(_decoding(camera.format, camera.size, device))

    branches = []
    for start in range(0, len(consumers), _SCALER_OUTPUTS):
        branches.append(_scaling(camera, consumers[start : start + _SCALER_OUTPUTS], device))
    if camera.record:
        branches.append(Branch(camera.fps, [_encoding(camera.record, camera.size, device)]))
    return Branch(camera.fps, passes, branches)


def _scaling(camera: Camera, consumers: Sequence[_Consumer], device: Device) -> Branch:
    """Return one scaler pass for all the consumers, with further passes for any that needs a still smaller frame."""
    fps = max(consumer.branch.fps for consumer in consumers)
    written_pixels = 0.0
    branches = []
    for consumer in consumers:
        size = _shrunk(camera.size, consumer.size)
        written_pixels += prod(size) * consumer.branch.fps / fps
        further = []
        while _shrunk(size, consumer.size) != size:
            smaller = _shrunk(size, consumer.size)
            further.append(_scaler_pass(prod(size), prod(smaller), device))
            size = smaller
        branches.append(replace(consumer.branch, passes=[*further, *consumer.branch.passes]))

    read_bytes = _captured_bytes("yuv422") if camera.format == "yuv422" else _NV12_BYTES
    as_nv12_pixels = prod(camera.size) * read_bytes / _NV12_BYTES
    return Branch(fps, [_scaler_pass(as_nv12_pixels, written_pixels, device)], branches)


def _shrunk(size: Size, wanted: Size) -> Size:
    """Return the size nearest to `wanted` that one pass can make. The scaler does not enlarge."""
    height = min(size[0], max(wanted[0], ceil_div(size[0], _MOST_SHRINK)))
    width = min(size[1], max(wanted[1], ceil_div(size[1], _MOST_SHRINK)))
    return height, width


def _network_input(index: int, stream: Stream, network: CompiledNetwork, device: Device) -> _Consumer:
    """Return a network as a consumer of frames, which the Arm turns into its tensor."""
    result = network.result
    assert result.size
    pixels = prod(result.size)
    tensor_bytes = sum(tensor.bytes for tensor in result.inputs) / result.batch
    conversion = _pass("arm", pixels / device.media.convert_mp_s, pixels * _NV12_BYTES, tensor_bytes, device)
    branch = Branch(stream.fps, [conversion], network=index, batch=result.batch // max(1, len(stream.cameras)))
    return _Consumer(result.size, branch, pixels * device.media.input_extra_bytes)


def _windows(output: Output, cameras: Sequence[Camera], device: Device) -> list[_Consumer]:
    """Return the windows that the scaler copies into a picture. It is encoded whenever the fastest one changes."""
    by_name = {camera.name: camera for camera in cameras}
    fastest = max(output.windows, key=lambda window: by_name[window.camera].fps, default=None)
    consumers = []
    for window in output.windows:
        camera = by_name[window.camera]
        height, width = _window_size(window, output)
        size = (min(height, camera.size[0]), min(width, camera.size[1]))
        passes = [replace(_scaler_pass(prod(size), prod(size), device), buffer_bytes=0)]
        if output.record and window is fastest:
            passes.append(_encoding(output.record, output.size, device))
        branch = Branch(min(camera.fps, output.refresh_fps or camera.fps), passes)
        consumers.append(_Consumer(size, branch, prod(size) * device.media.window_extra_bytes))
    return consumers


def _window_size(window: OutputWindow, output: Output) -> Size:
    """Return a window's own size, or else its share of a grid of all the windows."""
    if window.size:
        return window.size
    columns = ceil(sqrt(len(output.windows)))
    rows = ceil_div(len(output.windows), columns)
    return ceil_div(output.size[0], rows), ceil_div(output.size[1], columns)


def _scaler_pass(read_pixels: float, written_pixels: float, device: Device) -> Pass:
    time_us = read_pixels / device.media.scaler_mp_s
    return _pass("scaler", time_us, read_pixels * _NV12_BYTES, written_pixels * _NV12_BYTES, device)


def _decoding(coded_format: str, size: Size, device: Device) -> Pass:
    media = device.media
    pixels = prod(size)
    if coded_format == "mjpeg":
        return _pass("arm", pixels / media.jpeg_mp_s, 0, pixels * _NV12_BYTES, device)
    return _pass("codec", pixels / media.codec_mp_s, pixels * media.codec_extra_bytes, pixels * _NV12_BYTES, device)


def _encoding(coded_format: str, size: Size, device: Device) -> Pass:
    """Return a pass that moves as many bytes as decoding does. On the decoder's hardware, it also takes as long."""
    media = device.media
    decoding = _decoding(coded_format, size, device)
    if coded_format == "mjpeg" and media.jpeg_encoder_mp_s:
        return _pass("jpeg_encoder", prod(size) / media.jpeg_encoder_mp_s, decoding.ddr_bytes, 0, device)
    if coded_format != "mjpeg" and media.encoder_mp_s:
        return _pass("encoder", prod(size) / media.encoder_mp_s, decoding.ddr_bytes, 0, device)
    return replace(decoding, buffer_bytes=0)


def _pass(processor: Processor, time_us: float, other_bytes: float, picture_bytes: float, device: Device) -> Pass:
    """Return a pass that writes a picture to DDR, and moves so many other bytes."""
    return Pass(processor, time_us * device.core.clock_mhz, other_bytes + picture_bytes, picture_bytes)
