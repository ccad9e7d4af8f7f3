schema: 1
name: j742s2
description: J742S2, three C7120s
aliases: [tda4vp, tda4ap]
chip: j742s2
generation: c7120
ti_config_ids: [1]  # assumed, as on AM69A
first_sdk: "8.6"  # assumed, as on AM69A, under which TI first filed these parts
core:
  clock_mhz: {value: 1000, unit: MHz, status: assumed, source: "as on AM69A"}
  count: {value: 3, unit: cores, status: documented, source: "edgeai-tidlrunner; processor-sdk-doc"}
  vector_bits: {value: 512, unit: bits, status: assumed, source: "as on AM69A"}
mma:
  panel: {value: 64, unit: elements, status: assumed, source: "as on AM69A"}
  bias_in_weights: {value: 0, unit: flag, status: assumed, source: "as on AM68A"}
  pads_in_memory: {value: 0, unit: flag, status: assumed, source: "as on AM68A"}
  depthwise_one_pass: {value: 1, unit: flag, status: assumed, source: "as on AM68A"}
  weights_from_l3: {value: 0, unit: flag, status: assumed, source: "as on AM68A"}
firmware:
  lookup_accelerated: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  lookup_accelerated_on_9_2: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  softmax_on_9_1: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  conv_stride_3_on_10: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  conv_stride_3: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  wide_padding: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  deconv_16_bit: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  depth_to_space: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  unsigned_matmul: {value: 1, unit: flag, status: assumed, source: "as on AM69A"}
  max_pool_5x5: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
  box_head_softmax: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
l2:
  size_kib: {value: 448, unit: KiB, status: assumed, source: "as on AM69A"}
l3:
  size_kib: {value: 2944, unit: KiB, status: assumed, source: "as on AM69A"}
  reserved_kib: {value: 56, unit: KiB, status: assumed, source: "highest address in compiled plans for TDA4VM and AM62A"}
ddr:
  mts: {value: 4266, unit: MT/s, status: assumed, source: "as on AM69A"}
  bus_bits: {value: 64, unit: bits, status: assumed, source: "two interfaces as on AM68A, the lesser of its two siblings"}
arm:
  count: {value: 4, unit: cores, status: documented, source: "Linux, k3-j742s2.dtsi"}
  gmac_s: {value: 11.6, unit: GMAC/s, status: assumed, source: "as on AM69A; two threads"}
  tensor_gb_s: {value: 2.16, unit: GB/s, status: assumed, source: "as on AM69A; two threads"}
media:
  isp_count: {value: 1, unit: units, status: assumed, source: "as on AM68A, the lesser of its two siblings"}
  isp_mp_s: {value: 600, unit: MP/s, status: assumed, source: "as on AM68A, the lesser of its two siblings"}
  scaler_count: {value: 2, unit: units, status: assumed, source: "as on AM68A, the lesser of its two siblings"}
  scaler_mp_s: {value: 480, unit: MP/s, status: assumed, source: "as on AM68A, the lesser of its two siblings"}
  codec_count: {value: 2, unit: units, status: documented, source: "processor-sdk-doc, Wave5 codec"}
  codec_mp_s: {value: 498, unit: MP/s, status: assumed, source: "as on AM68A, the lesser of its two siblings"}
  jpeg_mp_s: {value: 100, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  convert_mp_s: {value: 200, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  display_mp_s: {value: 249, unit: MP/s, status: derived, source: "DisplayPort stops at 4K30; processor-sdk-doc, DSS7"}
heaps:
  persistent_mib: {value: 128, unit: MiB, status: assumed, source: "as on AM69A"}
  scratch_mib: {value: 128, unit: MiB, status: assumed, source: "as on AM69A"}
  shared_mib: {value: 960, unit: MiB, status: assumed, source: "as on AM69A"}
  nc_persistent_mib: {value: 128, unit: MiB, status: assumed, source: "as on AM69A"}
  nc_scratch_mib: {value: 128, unit: MiB, status: assumed, source: "as on AM69A"}
