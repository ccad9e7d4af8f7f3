"""The planner against the plans of TI's compiler. docs/accuracy.md quotes these figures."""

from collections import Counter
from statistics import median

import pytest

import c7xsim
from c7xsim.targets import kernels
from helpers import SHARED, needs_shared, rows
from ti_plans import planned_here, read_plan

YOLOV5 = "tda4vm_9.0_yolov5s6_lite_1class_640"
YOLOX = "tda4vm_8.2_yolox_s_lite_37class"
EAST = "tda4vm_9.0_east_mobilenet_v2_704x1280"
SSDLITE = "am62a_11.1_ssdlite_mobilenet_v2_14class"
YOLOX_16 = "am62a_10.0_yolox_s_lite_7class_16bit"
ZERO_DCE = "am62a_10.0_zero_dce_400x600"


@pytest.mark.parametrize(
    ("model", "layers", "peak_l3_bytes", "ddr_mb"),
    [("mobilenet_v1", 31, 1_214_720, 4.81), ("deeplabv3_mobilenet_v2", 80, 7_950_974, 20.63)],
)
def test_layers_peak_and_traffic(model, layers, peak_l3_bytes, ddr_mb):
    result = c7xsim.simulate(model, sdk="8.2")
    assert len(result.layers) == layers
    assert result.memory["l3"].used == pytest.approx(peak_l3_bytes, rel=0.11)
    assert result.ddr_bytes.total / 1e6 == pytest.approx(ddr_mb, rel=0.1)


def test_buffers_have_the_same_sizes():
    sizes = [layer.output_bytes for layer in c7xsim.simulate("mobilenet_v1", sdk="8.2").layers]
    assert sizes[1:6] == [415_872, 415_872, 831_616, 217_216, 434_304]


@needs_shared
def test_am62a_spills_the_convolutions_that_ti_spills():
    theirs = Counter()
    for row in rows(SHARED / "measurements/placement.csv"):
        if (row["case"], row["type"], row["output_memory"]) == (SSDLITE, "Convolution", "ddr"):
            theirs[row["out_shape"]] += 1
    model = SHARED / "networks/ssdlite_mobilenet_v2_14class.txt"
    ours = Counter()
    for layer in c7xsim.simulate(model, device="am62a", sdk="11.1", flow="osrt").layers:
        if (layer.type, layer.output_memory) == ("conv", "ddr"):
            ours["x".join(map(str, layer.output_shape[1:]))] += 1
    assert ours == theirs


@needs_shared
@pytest.mark.parametrize(
    ("case", "theirs", "ours", "both"),
    [
        (YOLOX, 0, 0, 0),
        (YOLOV5, 0, 0, 0),
        (EAST, 5, 5, 4),
        (SSDLITE, 9, 8, 8),
        (YOLOX_16, 54, 42, 38),
        (ZERO_DCE, 35, 27, 27),
    ],
)
def test_tensors_in_ddr(case, theirs, ours, both):
    logged = read_plan(case)
    plan = planned_here(case, logged)
    inner = [each for each in logged if plan.buffer_of(each.layer.name).memory != "shared"]
    by_ti = {each.layer.name for each in inner if not each.in_l3}
    here = {each.layer.name for each in inner if plan.buffer_of(each.layer.name).memory == "ddr"}
    assert len(by_ti) == theirs
    assert (len(here), len(here & by_ti)) == pytest.approx((ours, both), rel=0.1)


@needs_shared
@pytest.mark.parametrize("case", [YOLOX, YOLOV5, EAST, SSDLITE])
def test_convolutions_have_as_many_blocks_and_stream_the_same_weights(case):
    logged = read_plan(case)
    schedules = {step.layer.name: step.schedule for step in planned_here(case, logged).steps}
    dense = [each for each in logged if each.layer.kernel is kernels.DENSE]
    assert median(schedules[each.layer.name].blocks / each.calls for each in dense) == 1
    by_ti = {each.layer.name for each in dense if each.streams_weights}
    here = {each.layer.name for each in dense if schedules[each.layer.name].weights.mode != "resident"}
    assert by_ti <= here and len(here - by_ti) <= 3


@needs_shared
def test_weights_with_many_taps_come_in_narrow_chunks():
    # TI gives these two layers of 3,456 taps 32 and 48 channels at a time, and the five others a whole panel.
    logged = read_plan(YOLOV5)
    schedules = {step.layer.name: step.schedule for step in planned_here(YOLOV5, logged).steps}
    streamed = [each.layer.name for each in logged if each.streams_weights]
    assert [name for name in streamed if schedules[name].work.chunk_channels < 64] == ["48", "104"]
