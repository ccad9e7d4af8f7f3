schema: 1
name: am67a-fitted
extends: am67a
timing:
  layer_setup_cycles:
    value: 6210.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  layer_finish_cycles:
    value: 4870.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  dma_start_cycles:
    value: 2250.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  pad_fill_cycles:
    value: 1990.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  layer_extra_cycles:
    value: 5390.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  dma_block_cycles:
    value: 143.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  ddr_row_bytes:
    value: 63.1
    status: fitted
    source: c7xsim calibrate, on 63 points
  ddr_efficiency:
    value: 0.451
    status: fitted
    source: c7xsim calibrate, on 63 points
  ddr_write_factor:
    value: 1.76
    status: fitted
    source: c7xsim calibrate, on 63 points
  dma_ddr_gb_s:
    value: 12.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  l3_port_bytes_per_cycle:
    value: 15.9
    status: fitted
    source: c7xsim calibrate, on 63 points
  l3_store_bytes_per_cycle:
    value: 14.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  mma_stall_factor:
    value: 1.13
    status: fitted
    source: c7xsim calibrate, on 63 points
  strided_factor:
    value: 1.85
    status: fitted
    source: c7xsim calibrate, on 63 points
  kernel_call_cycles:
    value: 488.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  kernel_dispatch_cycles:
    value: 425.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  group_call_cycles:
    value: 2320.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  group_cycles:
    value: 864.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  depthwise_factor:
    value: 1.23
    status: fitted
    source: c7xsim calibrate, on 63 points
  depthwise_channel_cycles:
    value: 45.3
    status: fitted
    source: c7xsim calibrate, on 63 points
  vector_factor:
    value: 1.22
    status: fitted
    source: c7xsim calibrate, on 63 points
  bilinear_cycles:
    value: 11.6
    status: fitted
    source: c7xsim calibrate, on 63 points
  detection_cycles:
    value: 78600.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  detection_vector_cycles:
    value: 14.2
    status: fitted
    source: c7xsim calibrate, on 63 points
  message_us:
    value: 174.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  cache_us_per_mib:
    value: 55.4
    status: fitted
    source: c7xsim calibrate, on 63 points
  python_call_us:
    value: 2310.0
    status: fitted
    source: c7xsim calibrate, on 63 points
  copy_us_per_mib:
    value: 549.0
    status: fitted
    source: c7xsim calibrate, on 63 points
