"""The figures of a device that set its speed."""

from dataclasses import dataclass

from c7xsim.targets.figure import figure


@dataclass(frozen=True)
class Timing:
    """The constants that `c7xsim calibrate` fits."""

    layer_setup_cycles: float = figure("cycles", 0, 1e6, "Setting up a layer; a Concat, once for each input")
    layer_finish_cycles: float = figure("cycles", 0, 1e6, "Closing a layer: handles and bookkeeping")
    layer_extra_cycles: float = figure("cycles", 0, 1e6, "Further cost of every layer from release 10")
    pad_fill_cycles: float = figure("cycles", 0, 1e6, "Zeroing the padding around an output")
    dma_start_cycles: float = figure("cycles", 0, 1e6, "Starting a layer's DMA channels")
    dma_block_cycles: float = figure("cycles", 0, 1e5, "Triggering one block's transfer and seeing it finish")
    ddr_row_bytes: float = figure("bytes", 0, 4096, "DDR bandwidth lost on each row of a transfer, to part-used bursts")
    ddr_efficiency: float = figure("fraction", 0.01, 1, "Share of peak DDR bandwidth that can be sustained")
    ddr_write_factor: float = figure("ratio", 1, 10, "DDR bandwidth that a written byte takes, with bus turn-around")
    dma_ddr_gb_s: float = figure("GB/s", 0.1, 1e4, "Fastest that one core's DMA reads DDR")
    l3_port_bytes_per_cycle: float = figure("B/cycle", 1, 4096, "Rate of the L3 port that the DMA uses")
    l3_store_bytes_per_cycle: float = figure(
        "B/cycle", 1, 4096, "Bytes that a kernel stores to L3 for each cycle that it stalls"
    )
    mma_stall_factor: float = figure("ratio", 1, 10, "Cycles of a panel product over the ideal")
    strided_factor: float = figure("ratio", 1, 10, "Further slow-down of panels gathered at a stride")
    kernel_call_cycles: float = figure("cycles", 0, 1e5, "Filling and draining the MMA on each convolution call")
    kernel_dispatch_cycles: float = figure("cycles", 0, 1e5, "TIDL's own work around each kernel call")
    group_cycles: float = figure("cycles", 0, 1e5, "Pointing the MMA at the next group within a call")
    group_call_cycles: float = figure("cycles", 0, 1e5, "Setting up a group that needs a call of its own")
    depthwise_factor: float = figure("ratio", 1, 10, "Cycles of a depthwise row over the ideal")
    depthwise_channel_cycles: float = figure("cycles", 0, 1e5, "Loading one depthwise channel's weights into the MMA")
    vector_factor: float = figure("ratio", 0.1, 10, "Vector kernels' cycles over TI's estimates of them")
    bilinear_cycles: float = figure("cycles", 0, 1e4, "Interpolating one vector of a linear resize")
    detection_cycles: float = figure("cycles", 0, 1e8, "Sorting and suppressing candidate boxes")
    detection_vector_cycles: float = figure("cycles", 0, 1e4, "Scanning one vector of a detection head")
    message_us: float = figure("us", 0, 1e5, "Arm-to-C7x message and reply, for each subgraph")
    cache_us_per_mib: float = figure("us/MiB", 0, 1e5, "Cache upkeep of a subgraph's inputs and outputs")
    python_call_us: float = figure("us", 0, 1e6, "Python's and the runtime's own work on a call")
    copy_us_per_mib: float = figure("us/MiB", 0, 1e6, "Copying inputs and outputs to and from shared memory")


@dataclass(frozen=True)
class Spread:
    """Measured over simulated time on networks that the constants were not fitted to."""

    low: float = figure("ratio", 0.01, 1, "Low end of the range that holds 80% of boards' times")
    high: float = figure("ratio", 1, 100, "High end of that range")


# Constants of earlier releases that device files and --set may still name, with why each is ignored.
RETIRED: dict[str, str] = {}
