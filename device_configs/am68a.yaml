schema: 1
name: am68a
description: AM68A, one C7120 with an MMA
aliases: [j721s2, tda4ve, tda4al, tda4vl, sk-am68]
chip: am68a
generation: c7120
ti_config_ids: [1]
first_sdk: "8.5"  # a user ran TIDL on the RTOS SDK 8.5 for J721S2
core:
  clock_mhz: {value: 1000, unit: MHz, status: documented, source: "edgeai-tidl-tools, notebook utilities"}
  count: {value: 1, unit: cores, status: documented, source: "TISCI device list for J721S2"}
  vector_bits: {value: 512, unit: bits, status: documented, source: "AM68A TRM, SPRUJ28E"}
mma:
  panel: {value: 64, unit: elements, status: derived, source: "vector width over element width; agrees with the MMALIB 9.0 user guide"}
  bias_in_weights: {value: 0, unit: flag, status: documented, source: "MMALIB 9.0 user guide"}
  pads_in_memory: {value: 0, unit: flag, status: documented, source: "MMALIB 9.0 user guide"}
  depthwise_one_pass: {value: 1, unit: flag, status: derived, source: "MMALIB 9.0 cycle counts for AM68A"}
  weights_from_l3: {value: 0, unit: flag, status: assumed, source: "as on TDA4VM"}
firmware:
  lookup_accelerated: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A"}
  lookup_accelerated_on_9_2: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  softmax_on_9_1: {value: 1, unit: flag, status: derived, source: "edgeai-tidl-tools, tidl_fsg_vtfr.md limits only AM62A"}
  conv_stride_3_on_10: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A"}
  conv_stride_3: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  wide_padding: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  deconv_16_bit: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  depth_to_space: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  unsigned_matmul: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only TDA4VM"}
  max_pool_5x5: {value: 1, unit: flag, status: derived, source: "a user saw it accepted: github.com/inhandnet/mo-62a, TIDL 11_02_17_00 upgrade notes"}
  box_head_softmax: {value: 1, unit: flag, status: derived, source: "a user saw it accepted: github.com/inhandnet/mo-62a, TIDL 11_02_17_00 upgrade notes"}
l2:
  size_kib: {value: 448, unit: KiB, status: documented, source: "TI's device_config.cfg"}
l3:
  size_kib: {value: 2944, unit: KiB, status: documented, source: "TI's device_config.cfg"}
  reserved_kib: {value: 56, unit: KiB, status: assumed, source: "highest address in compiled plans for TDA4VM and AM62A"}
ddr:
  mts: {value: 4266, unit: MT/s, status: documented, source: "SDK 9.0 datasheet; the Linux performance guide lists 2666"}
  bus_bits: {value: 64, unit: bits, status: documented, source: "AM68A TRM: two 32-bit interfaces"}
arm:
  count: {value: 2, unit: cores, status: documented, source: "SPRAD14, table 1-1"}
  gmac_s: {value: 6.2, unit: GMAC/s, status: derived, source: "TDA4VM's rates, scaled to one YOLOX-s timing on this chip (inhandnet/mo-models)"}
  tensor_gb_s: {value: 1.16, unit: GB/s, status: derived, source: "TDA4VM's rates, scaled to one YOLOX-s timing on this chip (inhandnet/mo-models)"}
media:
  isp_count: {value: 1, unit: units, status: documented, source: "one VPAC3"}
  isp_mp_s: {value: 600, unit: MP/s, status: assumed, source: "as each VPAC3 of AM69A"}
  scaler_count: {value: 2, unit: units, status: documented, source: "SPRAD74, section 5: two inputs"}
  scaler_mp_s: {value: 480, unit: MP/s, status: assumed, source: "a pixel a clock at TDA4VM's 720 MHz; NV12 takes 1.5 clocks a pixel, as on AM62A"}
  codec_count: {value: 1, unit: units, status: documented, source: "processor-sdk-doc, Wave5 codec"}
  codec_mp_s: {value: 498, unit: MP/s, status: derived, source: "4K60; processor-sdk-doc, Wave5 codec"}
  jpeg_mp_s: {value: 100, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  convert_mp_s: {value: 200, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  display_mp_s: {value: 249, unit: MP/s, status: derived, source: "DisplayPort stops at 4K30; processor-sdk-doc, DSS7"}
heaps:
  persistent_mib: {value: 256, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  scratch_mib: {value: 368, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  shared_mib: {value: 512, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
