schema: 1
source: c7xsim calibrate, on 107 points
spread:
  low: 0.91
  high: 1.17
generations:
  c7100:
    layer_setup_cycles: 4770.0
    layer_extra_cycles: 6390.0
    channel_extra_cycles: 82.2
    ddr_efficiency: 0.74
    ddr_latency_ns: 97.5
    dma_ddr_gb_s: 13.7
    conv_16_bit_factor: 1.14
    strided_factor: 2.09
    group_call_cycles: 2200.0
    depthwise_channel_cycles: 19.7
    bilinear_cycles: 16.7
    detection_vector_cycles: 7.8
    tensor_us: 88.6
    python_call_us: 386.0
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
    ddr_write_factor: &id006
      value: 1.15
      status: derived
      source: 'TI''s estimator: mixed traffic is 10 to 20% slower'
    ddr_row_bytes: &id007
      value: 64
      status: assumed
      source: half of the 128 bytes that the DMA is tuned for
    dma_write_factor: &id008
      value: 0.75
      status: derived
      source: AM68A's DMA copies 16.1 GB/s into DDR, and 12.0 GB/s out
    weight_lead_kib: &id009
      value: 324
      status: derived
      source: TI's plans for TDA4VM load weights up to this size whole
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
    matmul_call_cycles: &id015
      value: 380
      status: derived
      source: MMALIB 9.0 cycle counts
    depthwise_call_cycles:
      value: 100
      status: derived
      source: MMALIB 9.0 cycle counts
    kernel_dispatch_cycles: &id016
      value: 150
      status: derived
      source: half of core loop less kernel time in TI's board traces
    group_cycles: &id017
      value: 780
      status: assumed
      source: as much as a call, with its dispatch and its block's trigger
    depthwise_factor: &id018
      value: 1.02
      status: derived
      source: MMALIB 9.0 cycle counts
    vector_call_cycles: &id019
      value: 175
      status: derived
      source: MMALIB 9.0 cycle counts
    vector_factor: &id020
      value: 1
      status: assumed
      source: TI's estimates hold
    strided_pool_factor: &id021
      value: 3.4
      status: derived
      source: the one pool in TI's board traces
    detection_cycles: &id022
      value: 80000
      status: assumed
      source: TI's estimates run from 23,000 to 2,000,000
    sigmoid_candidates_cycles: &id023
      value: 23000
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: YOLOv7-tiny and YOLOX-s'
    sigmoid_ssd_candidates_cycles: &id024
      value: 203000
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: one SSD'
    anchor_free_candidates_cycles: &id025
      value: 1600000
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: one YOLOv8'
    softmax_candidates_cycles: &id026
      value: 500000
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: the geometric mean of two SSDs'
    softmax_candidates_exponent: &id027
      value: 1.15
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: two SSDs'
    detection_sort_boxes: &id028
      value: 100
      status: derived
      source: 'TI''s sweep of thresholds on AM68A: two SSDs'
    softmax_scan_factor: &id029
      value: 2
      status: assumed
      source: a softmax needs the sum over the classes first
    patch_embedding_slowdown: &id030
      value: 30
      status: documented
      source: edgeai-tidl-tools, tidl_fsg_vtfr.md
    matmul_slowdown: &id031
      value: 5
      status: documented
      source: edgeai-tidl-tools, tidl_fsg_vtfr.md
    softmax_slowdown: &id032
      value: 30
      status: documented
      source: edgeai-tidl-tools, tidl_fsg_vtfr.md
    layernorm_slowdown: &id033
      value: 4
      status: documented
      source: edgeai-tidl-tools, tidl_fsg_vtfr.md
    message_us: &id034
      value: 100
      status: assumed
      source: about half of invoke less C7x time on TDA4VM
    cache_us_per_mib: &id035
      value: 60
      status: assumed
      source: a cache line every 4 ns
    copy_us_per_mib: &id036
      value: 400
      status: derived
      source: twice the Arm's STREAM copy
    arm_node_us: &id037
      value: 5
      status: assumed
      source: no measurement is published
    arm_function_ns: &id038
      value: 5
      status: assumed
      source: a polynomial of about ten terms; ViT-B/16's GELU allows up to 11
    arm_matmul_factor: &id039
      value: 1.8
      status: derived
      source: ViT-B/16 on TDA4VM under ONNX Runtime 1.7; the cause is not known
  c7120:
    layer_setup_cycles: 4770.0
    layer_extra_cycles: 6390.0
    channel_extra_cycles: 82.2
    ddr_efficiency: 0.74
    ddr_latency_ns: 97.5
    dma_ddr_gb_s: 13.7
    conv_16_bit_factor: 1.14
    strided_factor: 2.09
    group_call_cycles: 2200.0
    depthwise_channel_cycles: 19.7
    bilinear_cycles: 16.7
    detection_vector_cycles: 7.8
    tensor_us: 88.6
    python_call_us: 386.0
    layer_finish_cycles: *id001
    pad_fill_cycles: *id002
    dma_start_cycles: *id003
    core_sync_cycles: *id004
    dma_block_cycles: *id005
    ddr_write_factor: *id006
    ddr_row_bytes: *id007
    dma_write_factor: *id008
    weight_lead_kib: *id009
    l3_port_bytes_per_cycle: *id010
    l3_store_bytes_per_cycle: *id011
    vector_store_bytes_per_cycle: *id012
    mma_stall_factor: *id013
    kernel_call_cycles: *id014
    matmul_call_cycles: *id015
    depthwise_call_cycles: &id040
      value: 400
      status: derived
      source: MMALIB 9.0 cycle counts for AM68A
    kernel_dispatch_cycles: *id016
    group_cycles: *id017
    depthwise_factor: *id018
    vector_call_cycles: *id019
    vector_factor: *id020
    strided_pool_factor: *id021
    detection_cycles: *id022
    sigmoid_candidates_cycles: *id023
    sigmoid_ssd_candidates_cycles: *id024
    anchor_free_candidates_cycles: *id025
    softmax_candidates_cycles: *id026
    softmax_candidates_exponent: *id027
    detection_sort_boxes: *id028
    softmax_scan_factor: *id029
    patch_embedding_slowdown: *id030
    matmul_slowdown: *id031
    softmax_slowdown: *id032
    layernorm_slowdown: *id033
    message_us: *id034
    cache_us_per_mib: *id035
    copy_us_per_mib: *id036
    arm_node_us: *id037
    arm_function_ns: *id038
    arm_matmul_factor: *id039
  c7504:
    layer_setup_cycles: 6680.0
    layer_extra_cycles: 6390.0
    channel_extra_cycles: 82.2
    ddr_efficiency: 0.74
    ddr_latency_ns: 97.5
    dma_ddr_gb_s: 6.42
    dma_write_factor: 1.65
    l3_store_bytes_per_cycle: 12.6
    mma_stall_factor: 1.19
    conv_16_bit_factor: 1.14
    strided_factor: 2.09
    group_call_cycles: 2200.0
    depthwise_channel_cycles: 19.7
    bilinear_cycles: 16.7
    detection_vector_cycles: 7.8
    tensor_us: 88.6
    python_call_us: 1560.0
    layer_finish_cycles: *id001
    pad_fill_cycles: *id002
    dma_start_cycles: *id003
    core_sync_cycles: *id004
    dma_block_cycles: *id005
    ddr_write_factor: *id006
    ddr_row_bytes: *id007
    weight_lead_kib: *id009
    l3_port_bytes_per_cycle: &id041
      value: 26
      status: assumed
      source: half the wide cores'
    vector_store_bytes_per_cycle: &id042
      value: 128
      status: assumed
      source: half the wide cores'
    kernel_call_cycles: *id014
    matmul_call_cycles: *id015
    depthwise_call_cycles: *id040
    kernel_dispatch_cycles: *id016
    group_cycles: *id017
    depthwise_factor: &id043
      value: 1.18
      status: derived
      source: TI's estimator, release 11.1
    vector_call_cycles: *id019
    vector_factor: *id020
    strided_pool_factor: *id021
    detection_cycles: *id022
    sigmoid_candidates_cycles: *id023
    sigmoid_ssd_candidates_cycles: *id024
    anchor_free_candidates_cycles: *id025
    softmax_candidates_cycles: *id026
    softmax_candidates_exponent: *id027
    detection_sort_boxes: *id028
    softmax_scan_factor: *id029
    patch_embedding_slowdown: *id030
    matmul_slowdown: *id031
    softmax_slowdown: *id032
    layernorm_slowdown: *id033
    message_us: *id034
    cache_us_per_mib: *id035
    copy_us_per_mib: &id044
      value: 550
      status: derived
      source: twice the Arm's STREAM copy
    arm_node_us: *id037
    arm_function_ns: *id038
    arm_matmul_factor: *id039
  c7524:
    layer_setup_cycles: 6680.0
    layer_extra_cycles: 6390.0
    channel_extra_cycles: 82.2
    ddr_efficiency: 0.74
    ddr_latency_ns: 97.5
    dma_ddr_gb_s: 6.42
    dma_write_factor: 1.65
    l3_store_bytes_per_cycle: 12.6
    mma_stall_factor: 1.19
    conv_16_bit_factor: 1.14
    strided_factor: 2.09
    group_call_cycles: 2200.0
    depthwise_channel_cycles: 19.7
    bilinear_cycles: 16.7
    detection_vector_cycles: 7.8
    tensor_us: 88.6
    python_call_us: 1560.0
    layer_finish_cycles: *id001
    pad_fill_cycles: *id002
    dma_start_cycles: *id003
    core_sync_cycles: *id004
    dma_block_cycles: *id005
    ddr_write_factor: *id006
    ddr_row_bytes: *id007
    weight_lead_kib: *id009
    l3_port_bytes_per_cycle: *id041
    vector_store_bytes_per_cycle: *id042
    kernel_call_cycles: *id014
    matmul_call_cycles: *id015
    depthwise_call_cycles: *id040
    kernel_dispatch_cycles: *id016
    group_cycles: *id017
    depthwise_factor: *id043
    vector_call_cycles: *id019
    vector_factor: *id020
    strided_pool_factor: *id021
    detection_cycles: *id022
    sigmoid_candidates_cycles: *id023
    sigmoid_ssd_candidates_cycles: *id024
    anchor_free_candidates_cycles: *id025
    softmax_candidates_cycles: *id026
    softmax_candidates_exponent: *id027
    detection_sort_boxes: *id028
    softmax_scan_factor: *id029
    patch_embedding_slowdown: *id030
    matmul_slowdown: *id031
    softmax_slowdown: *id032
    layernorm_slowdown: *id033
    message_us: *id034
    cache_us_per_mib: *id035
    copy_us_per_mib: *id044
    arm_node_us: *id037
    arm_function_ns: *id038
    arm_matmul_factor: *id039
