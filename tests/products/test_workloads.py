"""Reading workloads, in c7xsim's format and in TI's."""

import shutil

import onnx
import pytest

import c7xsim
from helpers import NETWORKS
from workloads import camera, system

PIPELINE = """
title: Two cameras
log_level: 2
inputs:
    input0: {source: /dev/video-imx219-cam0, format: rggb10, width: 1920, height: 1080, framerate: 30, ldc: True}
    input1: {source: /opt/videos/street.h264, width: 1280, height: 768, framerate: 50/2, loop: True}
    unused: {source: /opt/images/%04d.jpg, width: 1280, height: 720, framerate: 1}
models:
    model0: {model_path: /opt/model_zoo/classifier, topN: 5}
    unused: {model_path: /opt/model_zoo/absent}
outputs:
    output0: {sink: kmssink, width: 1920, height: 1080}
    output1: {sink: /opt/output/video.mkv, width: 1280, height: 720}
flows:
"""
FLOWS = """
    flow0: [input0, model0, output0, [320, 150, 640, 360]]
    flow1: [input1, model0, output1]
"""
LONG_FLOWS = """
    flow0:
        input: input0
        models: [model0]
        outputs: [output0]
        mosaic:
            mosaic0: {width: 640, height: 360, pos_x: 320, pos_y: 150}
    flow1: {input: input1, models: [model0], outputs: [output1]}
"""


@pytest.fixture
def pipeline(tmp_path):
    package = tmp_path / "classifier"
    (package / "model").mkdir(parents=True)
    shutil.copy(NETWORKS / "mobilenet_v1.onnx", package / "model")
    (package / "param.yaml").write_text("session: {target_device: AM67A, model_path: model/mobilenet_v1.onnx}")

    def write(flows):
        (tmp_path / "demo.yaml").write_text(PIPELINE + flows)
        return tmp_path / "demo.yaml"

    return write


def test_tis_pipeline_is_read_as_it_is(pipeline):
    result = c7xsim.system(pipeline(FLOWS))
    assert result.device == "am67a"
    assert [(one.size, one.format) for one in result.cameras] == [((1080, 1920), "raw10"), ((768, 1280), "h264")]
    assert [(one.name, one.camera, one.fps) for one in result.networks] == [
        ("flow0", "input0", 30),
        ("flow1", "input1", 25),
    ]
    assert result.block_load["codec"] == pytest.approx(1280 * (768 + 720) * 25 / 498e6, abs=1e-4)
    assert result.ddr_traffic_gb_s["display"] == pytest.approx(1920 * 1080 * 1.5 * 60 / 1e9, abs=1e-4)
    assert any("lens correction" in note for note in result.assumptions)


def test_the_long_form_of_flows_means_the_same(pipeline):
    assert c7xsim.system(pipeline(LONG_FLOWS)) == c7xsim.system(pipeline(FLOWS))


def test_the_device_option_overrides_the_packages(pipeline):
    assert c7xsim.system(pipeline(FLOWS), device="am68a").device == "am68a"


def test_a_pipeline_given_to_run_points_to_system(pipeline):
    with pytest.raises(c7xsim.InputError, match="c7xsim system"):
        c7xsim.simulate(pipeline(FLOWS))


@pytest.mark.parametrize(
    ("flows", "cause"),
    [
        ("", "it needs `flows`"),
        ("    f: [input0, model0]", r"flow f: expected \[input, model, output\]"),
        ("    f: [input9, model0, output0]", "flow f: no input is named 'input9'. Did you mean"),
        ("    f: [input0, unused, output0]", "model unused: /opt/model_zoo/absent.*copy the folder absent beside demo"),
        ("    f: [input0, model0, output0, [1, 2]]", "flow f: a window is"),
    ],
)
def test_bad_pipeline(pipeline, flows, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        c7xsim.system(pipeline(flows))


def test_a_model_given_to_system_points_to_run():
    with pytest.raises(c7xsim.InputError, match="one network, not a workload"):
        c7xsim.system(NETWORKS / "mobilenet_v1.onnx")


def test_a_camera_written_width_first_gets_a_note():
    assert "height x width" in system({"camera": "c"}, cameras=[camera(size="1920x1080")]).assumptions[0]


def test_an_unquoted_release_is_read_as_written(tmp_path):
    (tmp_path / "w.yaml").write_text("sdk: 10_01_00_04\nnetworks:\n  - {model: resnet18, fps: 30}")
    assert c7xsim.system(tmp_path / "w.yaml").sdk == "10.1"


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        ({"fps": 0}, "fps"),
        ({"fps": 1, "core": 1}, "no core 1"),
        ({"fps": 1, "core": "any"}, "or auto"),
        ({"fps": 1, "prio": 1}, "unknown key"),
        ({}, "needs a `model` and an `fps`"),
        ({"fps": 1, "bits": 32}, "does not run"),
        ({"camera": "rear"}, "no camera is named 'rear'"),
        ({"camera": "c", "fps": 60}, "60 is more than the 30 of its camera"),
    ],
)
def test_bad_network(network, cause):
    with pytest.raises(c7xsim.InputError, match=f"network 1.*{cause}"):
        system(network, cameras=[camera()])


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ({"cameras": [camera(), camera()]}, "camera 2: another camera is named c"),
        ({"cameras": [camera(format="raw7")]}, "camera 1, format"),
        ({"cameras": [camera(record="vp9")]}, "camera 1, record"),
        ({"cameras": [{"size": "720x1280"}]}, "camera 1: it needs `fps`"),
        ({"cameras": camera()}, "`cameras` must be a list"),
        ({"display": "1080x1920"}, "display: expected `key: value`"),
        ({"cameras": [camera(str(index)) for index in range(257)]}, "over the limit of 256"),
        ({"cameras": [camera()], "duration_s": 1e6}, "over the limit of 1,000,000 frames"),
    ],
)
def test_bad_cameras(top, cause):
    with pytest.raises(c7xsim.InputError, match=cause):
        system({"fps": 1}, **top)


def test_other_spellings_and_empty_keys_mean_the_same():
    plain = system({"camera": "c"}, cameras=[camera(fps=29.97, format="yuv422", record="h265")])
    network = {"camera": "c", "fps": "30000/1001", "core": None, "queue": None, "priority": None}
    assert system(network, cameras=[camera(fps=29.97, format="YUYV", record="HEVC", show=None)]) == plain


def test_a_test_pattern_with_a_debug_entry_and_no_picture_is_read(pipeline):
    path = pipeline("    f: [pattern, model0, nowhere, [], debug0]")
    pattern = "inputs:\n    pattern: {source: videotestsrc, format: RGB, width: 640, height: 480, framerate: 30}\n"
    text = path.read_text().replace("inputs:\n", pattern)
    path.write_text(text.replace("outputs:\n", "outputs:\n    nowhere: {sink: fakesink}\n"))
    result = c7xsim.system(path)
    assert result.assumptions == ("Input pattern is rgb, which is simulated as yuv422.",)
    assert "display" not in result.ddr_traffic_gb_s


def test_ti_runs_one_inference_for_a_pair_and_loads_a_model_once(pipeline):
    one = c7xsim.system(pipeline("    a: [input0, model0, output0]"))
    same_pair = c7xsim.system(pipeline("    a: [input0, model0, output0]\n    b: [input0, model0, output1]"))
    two_inputs = c7xsim.system(pipeline(FLOWS))
    assert [network.name for network in same_pair.networks] == ["a"]
    assert same_pair.block_load["codec"] > 0
    assert one.heaps == same_pair.heaps == two_inputs.heaps
    assert {network.core for network in two_inputs.networks} == {0}


def test_a_repeated_key_is_an_error_except_in_tis_format(pipeline, tmp_path):
    result = c7xsim.system(pipeline("    a: [input0, model0, output0]\n    a: [input1, model0, output0]"))
    assert [network.camera for network in result.networks] == ["input1"]
    (tmp_path / "w.yaml").write_text("networks: [{model: resnet18, fps: 1, fps: 2}]")
    with pytest.raises(c7xsim.InputError, match="given twice"):
        c7xsim.system(tmp_path / "w.yaml")


def test_an_unknown_format_counts_as_auto_on_a_file_but_not_on_a_camera(pipeline):
    path = pipeline(FLOWS)
    text = path.read_text()
    path.write_text(text.replace("loop: True", "format: mp4").replace("rggb10", "yuv"))
    assert [one.format for one in c7xsim.system(path).cameras] == ["yuv422", "h264"]
    path.write_text(text.replace("rggb10", "mp4"))
    with pytest.raises(c7xsim.InputError, match="input input0, format"):
        c7xsim.system(path)


def test_the_tiovx_dialect_is_named(pipeline):
    with pytest.raises(c7xsim.InputError, match="config of edgeai-tiovx-apps"):
        c7xsim.system(pipeline("    a:\n        pipeline: [input0, model0, output0, [[0, 0, 640, 360]]]"))


def test_a_4k_display_in_tis_format_takes_the_rate_that_the_chip_allows(pipeline):
    path = pipeline("    a: [input0, model0, output0]")
    path.write_text(
        path.read_text().replace("kmssink, width: 1920, height: 1080", "kmssink, width: 3840, height: 2160")
    )
    result = c7xsim.system(path, device="am68a")
    assert result.holds
    assert result.ddr_traffic_gb_s["display"] == pytest.approx(3840 * 2160 * 1.5 * 30 / 1e9, abs=1e-4)


def test_a_model_may_be_in_memory():
    path = NETWORKS / "mobilenet_v1.onnx"
    proto = onnx.load(path, load_external_data=False)
    assert system({"model": proto, "fps": 9}).calls_ms == system({"model": path, "fps": 9}).calls_ms
    with pytest.raises(c7xsim.InputError, match="A model goes inside one"):
        c7xsim.system(proto)
