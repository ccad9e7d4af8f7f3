"""The figures of a device that set its speed."""

from dataclasses import dataclass

from c7xsim.targets.figure import figure


@dataclass(frozen=True)
class Timing:
    """calibration/priors.py says which of these `c7xsim calibrate` fits, and where the others come from."""

    # A layer's fixed costs
    layer_setup_cycles: float = figure("cycles", 0, 1e6, "Setting up a layer; a Concat, once for each input")
    layer_finish_cycles: float = figure("cycles", 0, 1e6, "Closing a layer: handles and bookkeeping")
    layer_extra_cycles: float = figure("cycles", 0, 1e6, "Further cost of a layer from release 10; half of it in 9")
    pad_fill_cycles: float = figure("cycles", 0, 1e6, "Zeroing the padding around an output")
    dma_start_cycles: float = figure("cycles", 0, 1e6, "Starting a layer's DMA channels")
    core_sync_cycles: float = figure("cycles", 0, 1e6, "Cores meeting after a layer that they share")

    # Moving data
    dma_block_cycles: float = figure("cycles", 0, 1e5, "The C7x triggering one block's transfers")
    ddr_efficiency: float = figure("fraction", 0.01, 1, "Share of peak DDR bandwidth that the whole chip sustains")
    ddr_write_factor: float = figure("ratio", 1, 10, "DDR bandwidth that a written byte takes, with bus turn-around")
    ddr_row_bytes: float = figure("bytes", 0, 4096, "DDR bandwidth lost on each row of a transfer, to part-used bursts")
    ddr_latency_ns: float = figure("ns", 1, 1e5, "A kernel's wait for one 128-byte cache line from DDR")
    dma_ddr_gb_s: float = figure("GB/s", 0.1, 1e4, "Fastest that one core's DMA reads DDR")
    dma_write_factor: float = figure("ratio", 0.1, 10, "The DMA's time for a byte written to DDR, over one read")
    weight_lead_kib: float = figure("KiB", 1, 1e6, "Streamed weights that a layer waits for before it starts")
    l3_port_bytes_per_cycle: float = figure("B/cycle", 1, 4096, "Rate at which the L3 port serves the DMA")
    l3_store_bytes_per_cycle: float = figure("B/cycle", 1, 4096, "Rate at which it takes the MMA's scattered results")
    vector_store_bytes_per_cycle: float = figure("B/cycle", 1, 4096, "Rate at which it takes other kernels' results")

    # Kernels on the MMA
    mma_stall_factor: float = figure("ratio", 1, 10, "Cycles of a panel product over the ideal")
    strided_factor: float = figure("ratio", 1, 10, "Further slow-down of panels gathered at a stride")
    kernel_call_cycles: float = figure("cycles", 0, 1e5, "Filling and draining the MMA on each convolution call")
    matmul_call_cycles: float = figure("cycles", 0, 1e5, "The same on each call of a matrix product")
    depthwise_call_cycles: float = figure("cycles", 0, 1e5, "The same on each depthwise call")
    kernel_dispatch_cycles: float = figure("cycles", 0, 1e5, "TIDL's own work around each kernel call")
    group_cycles: float = figure("cycles", 0, 1e5, "Pointing the MMA at the next group within a call")
    group_call_cycles: float = figure("cycles", 0, 1e5, "Setting up a group that needs a call of its own")
    depthwise_factor: float = figure("ratio", 1, 10, "Cycles of a depthwise row over the ideal")
    depthwise_channel_cycles: float = figure("cycles", 0, 1e5, "Loading one depthwise channel's weights into the MMA")

    # Kernels on the vector unit; their own rates are the device's `kernels`
    vector_call_cycles: float = figure("cycles", 0, 1e5, "Starting a vector kernel's loop")
    vector_factor: float = figure("ratio", 0.1, 10, "Vector kernels' cycles over TI's estimates of them")
    strided_pool_factor: float = figure("ratio", 1, 100, "A strided pool's cycles for each input vector, over stride 1")
    bilinear_cycles: float = figure("cycles", 0, 1e4, "Interpolating one vector of a linear resize")
    detection_cycles: float = figure("cycles", 0, 1e8, "A detection layer's fixed work")
    detection_vector_cycles: float = figure("cycles", 0, 1e4, "Scanning one vector of a detection head")
    sigmoid_candidates_cycles: float = figure("cycles", 0, 1e9, "Sigmoid scores: the cost of halving the threshold 0.3")
    softmax_candidates_cycles: float = figure("cycles", 0, 1e9, "The like for softmax scores, at top_k 200")

    # The Arm
    message_us: float = figure("us", 0, 1e5, "Arm-to-C7x message and reply, for each subgraph")
    tensor_us: float = figure("us", 0, 1e5, "Mapping and unmapping one input or output of a subgraph")
    cache_us_per_mib: float = figure("us/MiB", 0, 1e5, "Cache upkeep of a subgraph's inputs and outputs")
    python_call_us: float = figure("us", 0, 1e6, "Python's and the runtime's own work on a call")
    copy_us_per_mib: float = figure("us/MiB", 0, 1e6, "Copying inputs and outputs to and from shared memory")
    arm_node_us: float = figure("us", 0, 1e5, "The runtime's dispatch of one node on the Arm")


@dataclass(frozen=True)
class Spread:
    """Measured over simulated time on networks that the constants were not fitted to."""

    low: float = figure("ratio", 0.01, 1, "Low end of the range that holds 80% of boards' times")
    high: float = figure("ratio", 1, 100, "High end of that range")
