schema: 1
source: c7xsim calibrate, on 101 points
spread:
  low: 0.924
  high: 1.191
generations:
  c7100:
    layer_setup_cycles: 4930.0
    layer_extra_cycles: 8070.0
    ddr_efficiency: 0.682
    ddr_latency_ns: 117.0
    dma_ddr_gb_s: 11.7
    strided_factor: 2.3
    group_call_cycles: 2570.0
    depthwise_channel_cycles: 23.9
    bilinear_cycles: 17.0
    detection_vector_cycles: 7.54
    message_us: 77.6
    tensor_us: 89.9
    python_call_us: 405.0
    layer_finish_cycles: &id001
      value: 5100
      status: derived
      source: TI's board traces
    pad_fill_cycles: &id002
      value: 1000
      status: derived
      source: TI's 8-layer board trace; its 2-layer trace has 7,000
    dma_start_cycles: &id003
      value: 2300
      status: derived
      source: the shortest pipe-up in TI's board traces
    core_sync_cycles: &id004
      value: 5000
      status: assumed
      source: as much as closing a layer
    dma_block_cycles: &id005
      value: 150
      status: derived
      source: half of core loop less kernel time in TI's board traces
    kernel_dispatch_cycles: &id006
      value: 150
      status: derived
      source: the other half
    ddr_write_factor: &id007
      value: 1.15
      status: derived
      source: 'TI''s estimator: mixed traffic is 10 to 20% slower'
    ddr_row_bytes: &id008
      value: 64
      status: assumed
      source: half of the 128 bytes that the DMA is tuned for
    dma_write_factor: &id009
      value: 0.75
      status: derived
      source: AM68A's DMA copies 16.1 GB/s into DDR, and 12.0 GB/s out
    l3_port_bytes_per_cycle: &id010
      value: 52
      status: derived
      source: TI's estimator, and a Concat's pipe-up in TI's board traces
    l3_store_bytes_per_cycle: &id011
      value: 256
      status: assumed
      source: a vector to each of MSMC's four banks
    vector_store_bytes_per_cycle: &id012
      value: 256
      status: assumed
      source: a vector to each of MSMC's four banks
    mma_stall_factor: &id013
      value: 1.05
      status: derived
      source: MMALIB 9.0 cycle counts
    kernel_call_cycles: &id014
      value: 480
      status: derived
      source: MMALIB 9.0 cycle counts
    group_cycles: &id015
      value: 780
      status: assumed
      source: as much as a call, with its dispatch and its block's trigger
    matmul_call_cycles: &id016
      value: 380
      status: derived
      source: MMALIB 9.0 cycle counts
    depthwise_call_cycles:
      value: 100
      status: derived
      source: MMALIB 9.0 cycle counts
    depthwise_factor: &id017
      value: 1.02
      status: derived
      source: MMALIB 9.0 cycle counts
    vector_call_cycles: &id018
      value: 175
      status: derived
      source: MMALIB 9.0 cycle counts
    vector_factor: &id019
      value: 1
      status: assumed
      source: TI's estimates hold
    strided_pool_factor: &id020
      value: 3.4
      status: derived
      source: the one pool in TI's board traces
    detection_cycles: &id021
      value: 80000
      status: assumed
      source: TI's estimates run from 23,000 to 2,000,000
    sigmoid_candidates_cycles: &id022
      value: 30000
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: YOLOv7-tiny'
    softmax_candidates_cycles: &id023
      value: 770000
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: one SSD'
    cache_us_per_mib: &id024
      value: 60
      status: assumed
      source: a cache line every 4 ns
    copy_us_per_mib: &id025
      value: 400
      status: derived
      source: twice the Arm's STREAM copy
    arm_node_us: &id026
      value: 5
      status: assumed
      source: no measurement is published
  c7120:
    layer_setup_cycles: 4930.0
    layer_extra_cycles: 8070.0
    ddr_efficiency: 0.682
    ddr_latency_ns: 117.0
    dma_ddr_gb_s: 11.7
    strided_factor: 2.3
    group_call_cycles: 2570.0
    depthwise_channel_cycles: 23.9
    bilinear_cycles: 17.0
    detection_vector_cycles: 7.54
    message_us: 77.6
    tensor_us: 89.9
    python_call_us: 405.0
    layer_finish_cycles: *id001
    pad_fill_cycles: *id002
    dma_start_cycles: *id003
    core_sync_cycles: *id004
    dma_block_cycles: *id005
    kernel_dispatch_cycles: *id006
    ddr_write_factor: *id007
    ddr_row_bytes: *id008
    dma_write_factor: *id009
    l3_port_bytes_per_cycle: *id010
    l3_store_bytes_per_cycle: *id011
    vector_store_bytes_per_cycle: *id012
    mma_stall_factor: *id013
    kernel_call_cycles: *id014
    group_cycles: *id015
    matmul_call_cycles: *id016
    depthwise_call_cycles: &id027
      value: 400
      status: derived
      source: MMALIB 9.0 cycle counts for AM68A
    depthwise_factor: *id017
    vector_call_cycles: *id018
    vector_factor: *id019
    strided_pool_factor: *id020
    detection_cycles: *id021
    sigmoid_candidates_cycles: *id022
    softmax_candidates_cycles: *id023
    cache_us_per_mib: *id024
    copy_us_per_mib: *id025
    arm_node_us: *id026
  c7504:
    layer_setup_cycles: 8460.0
    layer_extra_cycles: 8070.0
    ddr_efficiency: 0.682
    ddr_latency_ns: 117.0
    dma_ddr_gb_s: 6.29
    dma_write_factor: 1.5
    l3_store_bytes_per_cycle: 10.8
    mma_stall_factor: 1.2
    strided_factor: 2.3
    group_call_cycles: 2570.0
    depthwise_factor: 1.25
    depthwise_channel_cycles: 23.9
    bilinear_cycles: 17.0
    detection_vector_cycles: 7.54
    message_us: 77.6
    tensor_us: 89.9
    python_call_us: 1130.0
    layer_finish_cycles: *id001
    pad_fill_cycles: *id002
    dma_start_cycles: *id003
    core_sync_cycles: *id004
    dma_block_cycles: *id005
    kernel_dispatch_cycles: *id006
    ddr_write_factor: *id007
    ddr_row_bytes: *id008
    l3_port_bytes_per_cycle: &id028
      value: 26
      status: assumed
      source: half the wide cores'
    vector_store_bytes_per_cycle: &id029
      value: 128
      status: assumed
      source: half the wide cores'
    kernel_call_cycles: *id014
    group_cycles: *id015
    matmul_call_cycles: *id016
    depthwise_call_cycles: *id027
    vector_call_cycles: *id018
    vector_factor: *id019
    strided_pool_factor: *id020
    detection_cycles: *id021
    sigmoid_candidates_cycles: *id022
    softmax_candidates_cycles: *id023
    cache_us_per_mib: *id024
    copy_us_per_mib: &id030
      value: 550
      status: derived
      source: twice the Arm's STREAM copy
    arm_node_us: *id026
  c7524:
    layer_setup_cycles: 8460.0
    layer_extra_cycles: 8070.0
    ddr_efficiency: 0.682
    ddr_latency_ns: 117.0
    dma_ddr_gb_s: 6.29
    dma_write_factor: 1.5
    l3_store_bytes_per_cycle: 10.8
    mma_stall_factor: 1.2
    strided_factor: 2.3
    group_call_cycles: 2570.0
    depthwise_factor: 1.25
    depthwise_channel_cycles: 23.9
    bilinear_cycles: 17.0
    detection_vector_cycles: 7.54
    message_us: 77.6
    tensor_us: 89.9
    python_call_us: 2190.0
    layer_finish_cycles: *id001
    pad_fill_cycles: *id002
    dma_start_cycles: *id003
    core_sync_cycles: *id004
    dma_block_cycles: *id005
    kernel_dispatch_cycles: *id006
    ddr_write_factor: *id007
    ddr_row_bytes: *id008
    l3_port_bytes_per_cycle: *id028
    vector_store_bytes_per_cycle: *id029
    kernel_call_cycles: *id014
    group_cycles: *id015
    matmul_call_cycles: *id016
    depthwise_call_cycles: *id027
    vector_call_cycles: *id018
    vector_factor: *id019
    strided_pool_factor: *id020
    detection_cycles: *id021
    sigmoid_candidates_cycles: *id022
    softmax_candidates_cycles: *id023
    cache_us_per_mib: *id024
    copy_us_per_mib: *id030
    arm_node_us: *id026
