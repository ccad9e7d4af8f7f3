schema: 1
name: am69a
description: AM69A, four C7120s
aliases: [j784s4, tda4vh, tda4ah, sk-am69]
chip: am69a
generation: c7120
ti_config_ids: [1]
first_sdk: "8.6"
core:
  clock_mhz: {value: 1000, unit: MHz, status: documented, source: "edgeai-tidl-tools, notebook utilities"}
  count: {value: 4, unit: cores, status: documented, source: "edgeai-tidl-tools, notebook utilities"}
  vector_bits: {value: 512, unit: bits, status: documented, source: "SPRADB4"}
mma:
  panel: {value: 64, unit: elements, status: derived, source: "vector width over element width; agrees with the MMALIB 9.0 user guide"}
  bias_in_weights: {value: 0, unit: flag, status: assumed, source: "as on AM68A"}
  pads_in_memory: {value: 0, unit: flag, status: assumed, source: "as on AM68A"}
  depthwise_one_pass: {value: 1, unit: flag, status: assumed, source: "as on AM68A"}
  weights_from_l3: {value: 0, unit: flag, status: assumed, source: "as on AM68A"}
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
  max_pool_5x5: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
  box_head_softmax: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
l2:
  size_kib: {value: 448, unit: KiB, status: derived, source: "heap use in the SDK datasheet's TIDL demo: pool size less free"}
l3:
  size_kib: {value: 2944, unit: KiB, status: derived, source: "heap use in the SDK datasheet's TIDL demo: pool size less free"}
  reserved_kib: {value: 56, unit: KiB, status: assumed, source: "highest address in compiled plans for TDA4VM and AM62A"}
ddr:
  mts: {value: 4266, unit: MT/s, status: documented, source: "edgeai-tidl-tools, notebook utilities; the Linux performance guide lists 2666"}
  bus_bits: {value: 128, unit: bits, status: assumed, source: "four interfaces (U-Boot), each 32 bits as on AM68A"}
arm:
  count: {value: 8, unit: cores, status: documented, source: "SPRADB4"}
  gmac_s: {value: 11.6, unit: GMAC/s, status: assumed, source: "as on TDA4VM, which has the same cores; two threads"}
  tensor_gb_s: {value: 2.16, unit: GB/s, status: assumed, source: "as on TDA4VM, which has the same cores; two threads"}
media:
  isp_count: {value: 2, unit: units, status: documented, source: "SPRADB4, section 2"}
  isp_mp_s: {value: 600, unit: MP/s, status: documented, source: "SPRADB4, section 2: 1200 for the two, after 20% overhead"}
  scaler_count: {value: 4, unit: units, status: derived, source: "two inputs (SPRAD74, section 5) on each of two VPAC3s"}
  scaler_mp_s: {value: 480, unit: MP/s, status: assumed, source: "a pixel a clock at TDA4VM's 720 MHz; NV12 takes 1.5 clocks a pixel, as on AM62A"}
  codec_count: {value: 2, unit: units, status: documented, source: "SPRADB4, section 2"}
  codec_mp_s: {value: 498, unit: MP/s, status: derived, source: "4K60; SPRADB4, section 2"}
  jpeg_mp_s: {value: 100, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  convert_mp_s: {value: 200, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  display_mp_s: {value: 249, unit: MP/s, status: derived, source: "DisplayPort stops at 4K30; processor-sdk-doc, DSS7"}
heaps:
  persistent_mib: {value: 128, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  scratch_mib: {value: 128, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  shared_mib: {value: 960, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  nc_persistent_mib: {value: 128, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  nc_scratch_mib: {value: 128, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
# Older memory maps, by the last release that has each. A release is assumed to take the map of its date.
earlier_heaps:
  "9.0":
    shared_mib: {value: 512, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
