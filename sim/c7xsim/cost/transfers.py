"""What a transfer takes from the links that it crosses, and the pitch that keeps memory banks from clashing."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.units import round_up
from c7xsim.targets.schema import Device

# l3_read, ddr_read and ddr_write are the DMA's. l3_write is a kernel's own stores, and ddr_fetch its own loads,
# which miss the cache a line at a time.
Route = Literal["l3_read", "l3_write", "ddr_read", "ddr_write", "ddr_fetch"]
DDR_ROUTES = ("ddr_read", "ddr_write", "ddr_fetch")
CACHE_LINE_BYTES = 128
_BANK_BYTES = 64


class Move(Struct, frozen=True):
    """Bytes to be moved one way."""

    route: Route
    bytes: float
    rows: float = 0  # contiguous runs, each of which starts and ends in a part-used DDR burst

    def times(self, factor: float) -> "Move":
        """Return a multiple or a share of this transfer."""
        return Move(self.route, self.bytes * factor, self.rows * factor)

    def link_bytes(self, device: Device) -> float:
        """Return the bytes that the transfer takes from its links, with those that part-used bursts waste."""
        if self.route in DDR_ROUTES:
            return self.bytes + self.rows * device.timing.ddr_row_bytes
        return self.bytes


class Rates(Struct, frozen=True, cache_hash=True):
    """The links' capacities, in bytes for each C7x cycle."""

    ddr: float  # the chip's, shared by its cores
    dma_ddr: float  # what one core's DMA can draw of it
    l3_port: float
    ddr_fetch: float = 1  # what one core's kernel can draw of it through the cache
    ddr_write_factor: float = 1  # of the DDR bus, that a written byte takes
    dma_write_factor: float = 1  # of the DMA's time, that a written byte takes

    @staticmethod
    def of(device: Device) -> "Rates":
        """Return the device's rates while only its C7x cores use DDR."""
        timing = device.timing
        ns_per_cycle = 1e3 / device.core.clock_mhz
        return Rates(
            ddr=device.sustained_ddr_gb_s * ns_per_cycle,
            dma_ddr=timing.dma_ddr_gb_s * ns_per_cycle,
            l3_port=timing.l3_port_bytes_per_cycle,
            ddr_fetch=CACHE_LINE_BYTES / timing.ddr_latency_ns * ns_per_cycle,
            ddr_write_factor=timing.ddr_write_factor,
            dma_write_factor=timing.dma_write_factor,
        )

    def for_one_of(self, cores: int) -> "Rates":
        """Return one core's rates while so many cores use DDR, in equal shares."""
        return self if cores <= 1 else replace(self, ddr=self.ddr / cores)

    def with_ddr_share(self, share: float) -> "Rates":
        """Return the rates when DDR serves the C7x for only this share of the time."""
        return replace(self, ddr=self.ddr * share, dma_ddr=self.dma_ddr * share, ddr_fetch=self.ddr_fetch * share)

    def alone(self, route: Route) -> float:
        """Return the rate of a transfer that shares no link."""
        if route == "ddr_read":
            return min(self.l3_port, self.ddr, self.dma_ddr)
        if route == "ddr_write":
            return min(self.l3_port, self.ddr / self.ddr_write_factor, self.dma_ddr / self.dma_write_factor)
        if route == "ddr_fetch":
            return min(self.l3_port, self.ddr, self.ddr_fetch)
        return self.l3_port


def bank_pitch(channel_bytes: int) -> int:
    """Round up to an odd number of bank lines, so that neighbouring channels fall in different banks."""
    if channel_bytes < _BANK_BYTES:
        return channel_bytes
    return round_up(channel_bytes - _BANK_BYTES, 2 * _BANK_BYTES) + _BANK_BYTES
