"""What must hold for any network on any device."""

from math import prod

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from c7xsim.graph.builder import Builder
from c7xsim.pipeline import simulate
from c7xsim.planner.verifier import verify
from c7xsim.zoo import ZOO
from helpers import request_of


@st.composite
def networks(draw):
    net = Builder("random")
    tensors = [net.input(1, draw(st.sampled_from([1, 3, 24])), draw(st.integers(5, 300)), draw(st.integers(5, 300)))]
    for _ in range(draw(st.integers(1, 10))):
        x = draw(st.sampled_from(tensors[-3:]))
        kernel, stride = draw(st.sampled_from([1, 3, 5])), draw(st.integers(1, 2))
        width = draw(st.sampled_from([1, 24, 64, 200, 700]))
        same_plane = [other for other in tensors if net.shape(other)[2:] == net.shape(x)[2:]]
        partner = draw(st.sampled_from(same_plane))
        match draw(st.integers(0, 9)):
            case 0 | 1:
                y = net.conv(x, width, kernel, stride, dilation=draw(st.integers(1, 2)), act="relu")
            case 2:
                y = net.depthwise(x, kernel, stride)
            case 3:
                y = net.conv(x, 64, 3, stride, groups=8 if net.channels(x) % 8 == 0 else 1)
            case 4:
                y = net.max_pool(x, kernel, stride)
            case 5:
                y = net.op("Add", x, partner) if net.shape(partner) == net.shape(x) else net.concat(x, partner)
            case 6:
                y = net.upsample(x, 2, "linear") if prod(net.shape(x)) < 2**22 else net.op("Sigmoid", x)
            case 7:
                y = net.op("ConvTranspose", x, net.weights(net.channels(x), 16, 2, 2), strides=[2, 2])
            case 8:
                y = (
                    net.op("MatMul", x, net.op("Transpose", x, perm=[0, 1, 3, 2]))
                    if net.shape(x)[2] < 200
                    else net.op("Softmax", x, axis=3)
                )
            case _:
                y = net.op("Mul", x, net.op("GlobalAveragePool", x))
        tensors.append(y)
    return net.model(*dict.fromkeys([tensors[-1], draw(st.sampled_from(tensors[1:]))]))


options = st.fixed_dictionaries(
    {
        "device": st.sampled_from(["tda4vm", "am62a", "am69a"]),
        "sdk": st.sampled_from(["8.6", "9.2", "11.2"]),
        "bits": st.sampled_from([8, 16]),
        "batch": st.integers(1, 3),
        "cores": st.integers(1, 2),
        "high_res": st.booleans(),
        "data_convert": st.integers(0, 3),
        "overrides": st.fixed_dictionaries(
            {
                "l2.size_kib": st.integers(32, 600),
                "l3.size_kib": st.integers(0, 4000),
                "mma.panel": st.sampled_from([16, 32, 64]),
                "ddr.mts": st.integers(400, 6400),
            }
        ),
    }
).map(
    lambda chosen: {
        **chosen,
        "overrides": {**chosen["overrides"], "core.count": 2},
        "cores": chosen["cores"] if chosen["sdk"] == "11.2" else 1,
    }
)


@settings(max_examples=150)
@given(networks(), options)
def test_plans_verify_and_obey_physics(model, chosen):
    result = simulate(request_of(model, **chosen))
    plan, device = result.detail.plan, result.detail.request.target.device
    verify(plan, device)
    assert result.latency_ms.c7x <= result.latency_ms.invoke <= result.latency_ms.python
    assert sum(layer.macs for layer in result.layers) == result.macs
    for layer, step in zip(result.layers, plan.steps, strict=True):
        assert layer.ddr_read_bytes + layer.ddr_write_bytes <= layer.time_ms * device.ddr.peak_gb_s * 1e6
        if layer.unit == "mma":
            assert layer.macs <= layer.compute_cycles * result.cores * device.mma.panel_at(layer.bits) ** 2
        if layer.unit == "arm" or layer.type == "reshape":
            continue
        parts = layer.compute_cycles + layer.ddr_wait_cycles + layer.on_chip_wait_cycles + layer.overhead_cycles
        assert parts == pytest.approx(layer.cycles, rel=0.01) and layer.overhead_cycles > 0
        assert_bytes_are_conserved(plan, step, layer)


def assert_bytes_are_conserved(plan, step, layer):
    """All that lives in DDR crosses it at least once, and the engine moves exactly what was planned."""
    values, source = plan.program.values, step.layer
    in_ddr = {
        name: values[name].bytes for name in source.inputs + source.outputs if plan.buffer_of(name).memory != "l3"
    }
    whole_input_is_read = source.window.reach[0] >= source.window.strides[0] and step.part.cores * step.part.slices == 1
    assert layer.ddr_read_bytes + 2 >= source.weight_bytes + whole_input_is_read * sum(
        in_ddr.get(name, 0) for name in source.inputs
    )
    assert layer.ddr_write_bytes + 8 * step.part.slices >= in_ddr.get(source.outputs[0], 0)
    schedule = step.schedule
    moves = [move for move in (*schedule.prologue, *schedule.loads, schedule.store) if move]
    planned = sum(move.bytes for move in moves if move.route.startswith("ddr"))
    copies = step.part.repeats * step.part.cores * plan.replicas
    assert layer.ddr_read_bytes + layer.ddr_write_bytes == pytest.approx(planned * copies, abs=2)


# The planner chooses by an estimate, and the time is the engine's.
SLACK = 0.03
UNSHRUNK = [Phase.generate]  # shrinking a whole network takes minutes
devices = st.fixed_dictionaries(
    {
        "device": st.sampled_from(["tda4vm", "am62a", "am68a"]),
        "sdk": st.sampled_from(["8.6", "11.2"]),
        "bits": st.sampled_from([8, 16]),
        "overrides": st.fixed_dictionaries(
            {
                "l2.size_kib": st.integers(96, 1000),
                "l3.size_kib": st.integers(0, 6000),
                "ddr.mts": st.integers(1600, 6400),
            }
        ),
    }
)


def c7x_ms(model, chosen, changes):
    overrides = {**chosen["overrides"], **changes}
    return simulate(request_of(model, **{**chosen, "overrides": overrides})).latency_ms.c7x


def assert_never_rises(times):
    for index in range(1, len(times)):
        assert times[index] <= min(times[:index]) * (1 + SLACK), times


@settings(max_examples=25, phases=UNSHRUNK)
@given(networks(), devices, st.lists(st.integers(64, 3000), min_size=4, max_size=4))
def test_more_l2_is_never_slower(model, chosen, sizes):
    assert_never_rises([c7x_ms(model, chosen, {"l2.size_kib": size}) for size in sorted(sizes)])


@settings(max_examples=25, phases=UNSHRUNK)
@given(networks(), devices, st.lists(st.integers(0, 12_000), min_size=4, max_size=4))
def test_more_l3_is_never_slower(model, chosen, sizes):
    assert_never_rises([c7x_ms(model, chosen, {"l3.size_kib": size}) for size in sorted(sizes)])


@settings(max_examples=25, phases=UNSHRUNK)
@given(networks(), devices)
def test_a_larger_mma_is_never_slower(model, chosen):
    assert_never_rises([c7x_ms(model, chosen, {"mma.panel": panel}) for panel in (16, 32, 64, 128)])


@settings(max_examples=8, phases=UNSHRUNK)
@given(st.sampled_from(["resnet18", "mobilenet_v2"]), devices, st.integers(6, 36))
def test_more_pixels_are_never_faster(name, chosen, steps):
    model = ZOO[name].build()
    sides = [32 * (steps + more) for more in (2, 1, 0)]
    assert_never_rises([c7x_ms(model, {**chosen, "size": f"{side}x{side}"}, {}) for side in sides])
