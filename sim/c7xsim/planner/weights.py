"""Where a layer's weights wait while it runs."""

from typing import Literal, NamedTuple

from c7xsim.base.units import KIB, ceil_div
from c7xsim.compiler.program import Layer
from c7xsim.planner.products import Product
from c7xsim.planner.work import Work
from c7xsim.targets import kernels
from c7xsim.targets.schema import Device

_RESIDENT_SHARE = 0.68  # of L2; TI's plans keep 304 KiB of weights in 448
_SMALLEST_PIECE_SHARE = 1 / 16


class Weights(NamedTuple):
    # resident: loaded whole before the first block.
    # through_l2: a panel of output channels at a time, again for every block of input, as in TI's plans for TDA4VM.
    # through_l3: a chunk of output channels at a time, once, while the input is read again for every chunk (assumed).
    mode: Literal["resident", "through_l2", "through_l3"]
    l2_bytes: int
    l3_bytes: int
    channel_pieces: int = 1
    depth_pieces: int = 1


def streams_weights(layer: Layer, device: Device) -> bool:
    """TI's plans never run such a layer in place."""
    return not device.mma.weights_from_l3 and layer.weight_bytes > _RESIDENT_SHARE * device.l2.size_kib * KIB


def place_weights(work: Work, product: Product, device: Device) -> Weights:
    size_bytes, panel = product.weight_bytes, device.mma.panel_at(work.layer.bits)
    room_bytes = work.l3_room_bytes if product.weight_route == "ddr_read" else -1
    if device.mma.weights_from_l3 and size_bytes <= room_bytes:
        return Weights("resident", 0, size_bytes)
    if size_bytes <= _RESIDENT_SHARE * work.l2_bytes:
        return Weights("resident", size_bytes, 0)
    panels = ceil_div(product.out_channels, panel)
    panel_bytes = ceil_div(size_bytes, product.segments * panels)
    if device.mma.weights_from_l3 and product.segments == 1 and 2 * panel_bytes <= room_bytes:
        # An input that stays in L2 is not read again, so small chunks, which start sooner, cost nothing.
        per_chunk = 1 if product.in_bytes <= work.l2_bytes else room_bytes // (2 * panel_bytes)
        return Weights("through_l3", 0, 2 * per_chunk * panel_bytes, ceil_div(panels, per_chunk))
    least_input_bytes = min(product.in_bytes, 2 * panel * product.position_bytes + product.halo_bytes)
    most_bytes = min(_RESIDENT_SHARE * work.l2_bytes, work.l2_bytes - least_input_bytes) / 2
    depth_pieces = ceil_div(panel_bytes, int(max(most_bytes, _SMALLEST_PIECE_SHARE * work.l2_bytes)))
    staged_bytes = size_bytes if size_bytes <= room_bytes and work.layer.kernel is kernels.DENSE else 0
    return Weights("through_l2", 2 * ceil_div(panel_bytes, depth_pieces), staged_bytes, panels, depth_pieces)
