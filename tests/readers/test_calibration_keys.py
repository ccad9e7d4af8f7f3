"""The keys that say how a network is calibrated reach the options, and a bad one stops no run."""

import pytest

from c7xsim.readers.source import read_source

IMPORT_CONFIG = "inputNetFile = resnet18\n"
MODEL_YAML = "session:\n  model_path: resnet18\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (IMPORT_CONFIG, {"scale_type": 0, "input_mean": None, "reverse_channels": None}),
        (IMPORT_CONFIG + "inMean = 1 2 3.5\ninScale = 0.5", {"input_mean": (1, 2, 3.5), "input_scale": (0.5,)}),
        (IMPORT_CONFIG + "inDataFormat = 0\nquantizationStyle = 3", {"reverse_channels": True, "scale_type": 1}),
        (IMPORT_CONFIG + "inDataFormat = 1\nquantizationStyle = 2", {"reverse_channels": False, "scale_type": 0}),
        (
            IMPORT_CONFIG + "numFrames = 7\nbiasCalibrationIterations = 3",
            {"calibration_frames": 7, "calibration_passes": 3},
        ),
        (IMPORT_CONFIG + "inMean = grey\nnumFrames = all", {"input_mean": None, "calibration_frames": None}),
        (MODEL_YAML, {"scale_type": None, "input_mean": None, "reverse_channels": None}),
        (MODEL_YAML + "  input_mean: [1, 2, 3]\n  input_scale: 0.5", {"input_mean": (1, 2, 3), "input_scale": (0.5,)}),
        (
            MODEL_YAML + "  input_mean: [a]\npreprocess: {reverse_channels: true}",
            {"input_mean": None, "reverse_channels": True},
        ),
    ],
)
def test_a_config_sets_the_calibration_options(text, expected):
    assert expected.items() <= vars(read_source(text.encode()).options).items()


def test_runtime_options_set_the_calibration_options():
    given = {"accuracy_level": 9, "advanced_options:weight_clipping": 0, "advanced_options:calibration_frames": "many"}
    options = read_source("resnet18", runtime_options=given).options
    assert (options.accuracy_level, options.clip_weights, options.calibration_frames) == (9, False, None)


def test_the_runner_leaves_the_scale_type_to_the_device_and_the_library_does_not():
    assert read_source("resnet18", runtime_options={}).options.scale_type == 0
    assert read_source(MODEL_YAML.encode(), runtime_options={}).options.scale_type is None
