"""One convolution, followed from its file to its cycles."""

import c7xsim
from c7xsim.base.units import bytes_text, ceil_div, shape_text
from tables.markdown import table

_LAYER = "conv_9"


def convolution() -> str:
    result = c7xsim.simulate("resnet18")
    plan, device = result.detail.plan, result.detail.request.target.device
    step = next(step for step in plan.steps if step.layer.name == _LAYER)
    measured = next(layer for layer in result.layers if layer.name == _LAYER)
    layer, schedule = step.layer, step.schedule
    work, panel = schedule.work, device.mma.panel
    output = plan.buffer_of(layer.outputs[0])
    layout = plan.layouts[layer.outputs[0]]
    columns = work.taps + device.mma.bias_in_weights
    panels = [ceil_div(side, panel) for side in (work.out_channels, columns, work.positions)]
    rows = [
        ("Read", f"A Conv node, {layer.window}, with {layer.weights:,} weights. Their values are not loaded."),
        (
            "Resize",
            f"It takes {shape_text(measured.input_shapes[0])} and gives {shape_text(measured.output_shape)}: "
            f"{layer.macs:,} MACs.",
        ),
        ("Compile", f"No rule refuses it. The nodes {' and '.join(layer.nodes)} become one {layer.bits}-bit layer."),
        (
            "Place",
            f"With padding, an output row has {layout.line_pitch} elements and a channel "
            f"{layout.channel_pitch_bytes:,} bytes. The {bytes_text(output.size_bytes)} go to "
            f"{output.memory.upper()}, at address {output.address:,}.",
        ),
        (
            "Tile",
            f"The cheapest legal schedule has {schedule.blocks} blocks and uses {bytes_text(schedule.l2_bytes)} of L2. "
            f"The weights go from {schedule.weights_path}.",
        ),
        (
            "Cost",
            f"It is a GEMM of {work.out_channels} channels by {columns:,} taps and bias "
            f"by {work.positions:,} positions: "
            f"{' x '.join(map(str, panels))} panel multiplications of {panel} cycles, "
            f"or {work.mma_cycles(device):,} cycles.",
        ),
        (
            "Time",
            f"On the engine, the kernel's calls take {measured.compute_cycles:,} cycles. It waits "
            f"{measured.ddr_wait_cycles:,} for DDR and {measured.on_chip_wait_cycles:,} for moves on the chip, and "
            f"setting up and closing take {measured.overhead_cycles:,}: {measured.cycles:,} cycles in all.",
        ),
        ("Explain", measured.why),
    ]
    return table("Step|What happens to it", rows)
