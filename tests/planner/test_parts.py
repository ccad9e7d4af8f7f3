"""How cores share a network in TI's low-latency mode, and how a core takes several frames."""

import pytest

import c7xsim
from c7xsim.pipeline import compile_and_plan
from c7xsim.request import Request
from c7xsim.targets.options import Options
from helpers import node, onnx_model, saved

TWO_CORES = {"inference_mode": 2, "num_cores": 2}


def plan_of(folder, channels, batch=1, **options):
    model = onnx_model([node("Conv", "x w", "y")], {"x": (1, 8, 32, 32)}, ["y"], {"w": (channels, 8, 1, 1)})
    request = Request.read(saved(folder, model), Options(device="am69a", batch=batch), None, TWO_CORES | options)
    return compile_and_plan(request).plan


@pytest.mark.parametrize(
    ("channels", "options", "share"),
    [
        (128, {}, (64, 32)),
        (32, {}, (32, 16)),
        (128, {"m_spatial_split_layers_names_list": "y"}, (128, 16)),
        (32, {"m_channel_split_layers_names_list": "y"}, (16, 32)),
        (128, {"single_core_layers_names_list": "y"}, (128, 32)),
    ],
)
def test_a_layer_is_split_by_channel_then_by_height(tmp_path, channels, options, share):
    (step,) = plan_of(tmp_path, channels, **options).steps
    assert (step.part.channels, step.part.rows) == share


def test_the_batch_comes_first(tmp_path):
    plan = plan_of(tmp_path, 128, batch=2)
    assert (plan.replicas, plan.steps[0].part.cores) == (2, 1)


def test_frames_are_stitched_only_in_batch_mode():
    in_turn = c7xsim.simulate("resnet18", batch=4, runtime_options={})
    stitched = c7xsim.simulate("resnet18", batch=4, runtime_options={"advanced_options:batch_mode": 1})
    alone = c7xsim.simulate("resnet18", runtime_options={})
    assert stitched.cycles < 0.9 * in_turn.cycles
    assert in_turn.cycles == pytest.approx(4 * alone.cycles, rel=0.1)
