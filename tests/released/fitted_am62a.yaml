schema: 1
name: am62a-fitted
extends: am62a
timing:
  layer_setup_cycles:
    value: 7770.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  layer_extra_cycles:
    value: 9760.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  ddr_efficiency:
    value: 0.741
    status: fitted
    source: c7xsim calibrate, on 3 points
  ddr_latency_ns:
    value: 117.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  dma_ddr_gb_s:
    value: 6.81
    status: fitted
    source: c7xsim calibrate, on 3 points
  dma_write_factor:
    value: 1.63
    status: fitted
    source: c7xsim calibrate, on 3 points
  l3_store_bytes_per_cycle:
    value: 12.6
    status: fitted
    source: c7xsim calibrate, on 3 points
  mma_stall_factor:
    value: 1.18
    status: fitted
    source: c7xsim calibrate, on 3 points
  strided_factor:
    value: 1.98
    status: fitted
    source: c7xsim calibrate, on 3 points
  group_call_cycles:
    value: 2370.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  depthwise_channel_cycles:
    value: 21.0
    status: fitted
    source: c7xsim calibrate, on 3 points
  bilinear_cycles:
    value: 17.6
    status: fitted
    source: c7xsim calibrate, on 3 points
  detection_vector_cycles:
    value: 8.49
    status: fitted
    source: c7xsim calibrate, on 3 points
  tensor_us:
    value: 86.2
    status: fitted
    source: c7xsim calibrate, on 3 points
  python_call_us:
    value: 1260.0
    status: fitted
    source: c7xsim calibrate, on 3 points
