"""Frames on their way from a camera to a network or a display."""

import sys
from statistics import fmean

import pytest

import c7xsim
from c7xsim.targets.files import built_in
from c7xsim.targets.loading import build_device
from helpers import ROOT
from workloads import camera, load, system

PIXELS = 1080 * 1920


def gb_s(bytes_a_frame, fps=30):
    return pytest.approx(bytes_a_frame * fps / 1e9, abs=2e-4)


def test_latency_runs_from_the_camera():
    (network,) = system({"camera": "c"}, device="am62a", cameras=[camera()]).networks
    isp_ms = PIXELS / 315e3
    scaler_ms = (PIXELS + 270 * 480) / 240e3  # 1920 to 224 takes two passes
    convert_ms = 224 * 224 / 100e3
    on_its_way_ms = isp_ms + scaler_ms + convert_ms
    assert network.fps == 30
    assert on_its_way_ms + network.alone_ms < network.mean_ms < on_its_way_ms + 1.05 * network.alone_ms


@pytest.mark.parametrize(("pixel_format", "raw_bytes"), [("raw8", 1), ("raw12", 2)])
def test_each_pass_goes_through_ddr(pixel_format, raw_bytes):
    traffic = system({"camera": "c"}, cameras=[camera(format=pixel_format)]).ddr_traffic_gb_s
    assert traffic["capture"] == gb_s(raw_bytes * PIXELS)
    assert traffic["isp"] == gb_s((raw_bytes + 1.5) * PIXELS)
    assert traffic["scaler"] == gb_s(1.5 * (PIXELS + 2 * 270 * 480 + 224 * 224))


def test_the_decoder_writes_each_picture_and_reads_its_references():
    result = system(cameras=[camera(format="h264")])
    extra_bytes = result.device_figures["media.codec_extra_bytes"].value
    assert result.ddr_traffic_gb_s["codec"] == gb_s((1.5 + extra_bytes) * PIXELS)


def test_a_camera_without_a_format_is_told_the_formats():
    with pytest.raises(c7xsim.InputError, match=r"camera 1: it needs a `format`, which is one of .*raw12.*nv12"):
        system(cameras=[camera(format=None)])


def test_cameras_take_turns_at_the_isp():
    result = system({"camera": "a"}, {"camera": "b", "core": 1}, device="am67a", cameras=[camera("a"), camera("b")])
    first, second = (calls[0][1] for calls in result.calls_ms)
    assert second - first == pytest.approx(PIXELS / 600e3, rel=0.01)
    assert result.block_load["isp"] == pytest.approx(2 * 30 * PIXELS / 600e6, abs=1e-4)


def test_one_scaler_pass_serves_two_networks():
    small = [camera(size="720x720", format="nv12")]
    one = system({"camera": "c"}, cameras=small)
    two = system({"camera": "c"}, {"camera": "c"}, cameras=small)
    assert one.block_load == two.block_load
    assert two.ddr_traffic_gb_s["scaler"] == gb_s(1.5 * (720 * 720 + 2 * 224 * 224))


def test_a_slower_network_skips_frames_and_a_batch_gathers_them():
    result = system({"camera": "c", "fps": 10}, {"camera": "c", "batch": 3}, cameras=[camera()])
    skipping, batched = ([round(arrival) for arrival, _, _ in calls] for calls in result.calls_ms)
    assert skipping == [0, 100, 200, 300, 400]
    assert batched == [67, 167, 267, 367, 467]
    assert result.holds


def test_an_overloaded_isp_loses_the_frames_that_it_cannot_take():
    result = system({"camera": "c"}, device="am62a", cameras=[camera(size="2160x3840", fps=60)], duration_s=2)
    (network,) = result.networks
    assert network.fps == pytest.approx(315e6 / (2160 * 3840), rel=0.05)
    assert network.dropped == result.cameras[0].dropped > 30


def test_a_display_is_read_at_its_own_rate_and_shows_only_some_cameras():
    def traffic(show):
        return c7xsim.system({"cameras": [camera(show=show)], "display": {"size": "1080x1920"}}).ddr_traffic_gb_s

    assert traffic(True)["display"] == traffic(False)["display"] == gb_s(1.5 * PIXELS, fps=60)
    assert traffic(True)["scaler"] == gb_s(4 * 1.5 * PIXELS)
    assert "scaler" not in traffic(False)


def test_media_traffic_slows_the_c7x():
    quiet = system({"fps": 30}, device="am62a").networks[0]
    busy = system({"fps": 30}, device="am62a", cameras=[camera(record="h264"), camera("d", format="h264")]).networks[0]
    assert busy.mean_ms > 1.02 * quiet.mean_ms


def test_the_isp_gets_only_what_the_background_leaves_of_ddr():
    def on_its_way_ms(background_gb_s):
        result = system({"camera": "c"}, cameras=[camera(fps=1)], background_ddr_gb_s=background_gb_s, duration_s=1)
        return result.calls_ms[0][0][1]

    sustained_gb_s = build_device(built_in("tda4vm")).sustained_ddr_gb_s
    isp_megabytes = 2.5 * PIXELS / 1e6
    assert on_its_way_ms(0) < isp_megabytes / 0.2 < on_its_way_ms(sustained_gb_s - 0.2)


def test_ddr_traffic_follows_the_measured_pipelines(monkeypatch):
    monkeypatch.setattr(sys, "path", [str(ROOT / "tools"), *sys.path])
    from tables import products

    errors = [pipeline.error() for pipeline in products.from_sources(*products.HARDWARE_SOURCES)]
    assert len(errors) == 25
    assert all(pipeline.holds for pipeline in products.pipelines())
    assert fmean(map(abs, errors)) < 0.12


def test_tda4vm_decodes_and_encodes_on_separate_units():
    cameras = [camera(str(index), format="h264", record="h264" if index < 2 else None) for index in range(8)]
    result = system(cameras=cameras, duration_s=0.01)
    assert load(result, "codec") == pytest.approx(1, abs=0.01) == load(result, "encoder")
    assert not system(cameras=[camera(str(index), record="h264") for index in range(3)], duration_s=0.01).holds


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ({"cameras": [camera(record="h265")]}, "The encoder writes H.264 only"),
        ({"cameras": [camera(size="1440x2560", fps=5, record="h264")]}, "The encoder takes frames of at most 2.09 MP"),
        ({"cameras": [camera()], "display": {"size": "2160x3840"}}, "A display of 2160x3840 gets at most 30 fps"),
    ],
)
def test_what_a_chip_cannot_do_at_any_load(top, cause):
    result = system(duration_s=0.01, **top)
    assert not result.holds and result.limit.startswith(cause)
    assert system(duration_s=0.01, device="am67a", **top).holds


def test_am62a_encodes_jpeg_without_the_arm():
    in_hardware, on_arm = (system(cameras=[camera(record="mjpeg")], device=name) for name in ("am62a", "am67a"))
    assert load(in_hardware, "arm") == 0 < load(on_arm, "arm")
    assert load(in_hardware, "jpeg_encoder") == pytest.approx(30 * PIXELS / 416e6, abs=1e-4)
