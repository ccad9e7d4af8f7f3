schema: 1
name: am62a-fitted
extends: am62a
timing:
  layer_setup_cycles:
    value: 6230.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  layer_finish_cycles:
    value: 4880.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  dma_start_cycles:
    value: 2250.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  pad_fill_cycles:
    value: 2010.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  layer_extra_cycles:
    value: 6190.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  dma_block_cycles:
    value: 144.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  ddr_row_bytes:
    value: 63.2
    status: fitted
    source: c7xsim calibrate, on 3 points
  ddr_efficiency:
    value: 0.434
    status: fitted
    source: c7xsim calibrate, on 3 points
  ddr_write_factor:
    value: 1.79
    status: fitted
    source: c7xsim calibrate, on 3 points
  dma_ddr_gb_s:
    value: 12.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  l3_port_bytes_per_cycle:
    value: 15.3
    status: fitted
    source: c7xsim calibrate, on 3 points
  l3_store_bytes_per_cycle:
    value: 12.4
    status: fitted
    source: c7xsim calibrate, on 3 points
  mma_stall_factor:
    value: 1.13
    status: fitted
    source: c7xsim calibrate, on 3 points
  strided_factor:
    value: 1.85
    status: fitted
    source: c7xsim calibrate, on 3 points
  kernel_call_cycles:
    value: 488.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  kernel_dispatch_cycles:
    value: 425.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  group_call_cycles:
    value: 2320.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  group_cycles:
    value: 864.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  depthwise_factor:
    value: 1.24
    status: fitted
    source: c7xsim calibrate, on 3 points
  depthwise_channel_cycles:
    value: 49.5
    status: fitted
    source: c7xsim calibrate, on 3 points
  vector_factor:
    value: 1.22
    status: fitted
    source: c7xsim calibrate, on 3 points
  bilinear_cycles:
    value: 11.6
    status: fitted
    source: c7xsim calibrate, on 3 points
  detection_cycles:
    value: 78600.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  detection_vector_cycles:
    value: 14.2
    status: fitted
    source: c7xsim calibrate, on 3 points
  message_us:
    value: 179.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  cache_us_per_mib:
    value: 55.5
    status: fitted
    source: c7xsim calibrate, on 3 points
  python_call_us:
    value: 1300.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  copy_us_per_mib:
    value: 546.0
    status: fitted
    source: c7xsim calibrate, on 3 points
