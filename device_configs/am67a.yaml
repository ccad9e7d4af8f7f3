schema: 1
name: am67a
description: AM67A, two C7524s
aliases: [j722s, tda4aen]
chip: am67a
generation: c7524
ti_config_ids: [4, 257]  # assumed, as on AM62A
first_sdk: "9.2"
# From sdk_version_compatibility_table.md of edgeai-tidl-tools
patch_only_sdks: ["11.2"]
core:
  clock_mhz: {value: 1000, unit: MHz, status: documented, source: "Fox-Red-Labs, BeagleY-AI notes"}
  count: {value: 2, unit: cores, status: documented, source: "U-Boot board notes"}
  vector_bits: {value: 256, unit: bits, status: documented, source: "AM67A TRM, SPRUJB3"}
mma:
  panel: {value: 32, unit: elements, status: derived, source: "vector width over element width; agrees with the MMALIB 9.0 user guide"}
  bias_in_weights: {value: 0, unit: flag, status: assumed, source: "as on AM62A"}
  pads_in_memory: {value: 0, unit: flag, status: assumed, source: "as on AM62A"}
  depthwise_one_pass: {value: 1, unit: flag, status: assumed, source: "as on AM62A"}
  weights_from_l3: {value: 1, unit: flag, status: assumed, source: "as on AM62A"}
firmware:
  lookup_accelerated: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A"}
  lookup_accelerated_on_9_2: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  softmax_on_9_1: {value: 1, unit: flag, status: derived, source: "edgeai-tidl-tools, tidl_fsg_vtfr.md limits only AM62A"}
  conv_stride_3_on_10: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A"}
  conv_stride_3: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  wide_padding: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  deconv_16_bit: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  depth_to_space: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  unsigned_matmul: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only TDA4VM"}
  max_pool_5x5: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
  box_head_softmax: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
l2:
  size_kib: {value: 224, unit: KiB, status: derived, source: "heap use in the SDK datasheet's TIDL demo: pool size less free"}
l3:
  size_kib: {value: 2048, unit: KiB, status: derived, source: "heap use in the SDK datasheet's TIDL demo: pool size less free"}
  reserved_kib: {value: 56, unit: KiB, status: assumed, source: "highest address in compiled plans for TDA4VM and AM62A"}
ddr:
  mts: {value: 3200, unit: MT/s, status: documented, source: "Linux performance guide, for the evaluation board; U-Boot's device tree has 4000"}
  bus_bits: {value: 32, unit: bits, status: assumed, source: "one interface, 32 bits as on AM62A"}
arm:
  count: {value: 4, unit: cores, status: assumed, source: "as on AM62A"}
  gmac_s: {value: 4.43, unit: GMAC/s, status: fitted, source: "four networks under ONNX Runtime on two A53s at 1.4 GHz (Fox-Red-Labs)"}
  tensor_gb_s: {value: 1.03, unit: GB/s, status: fitted, source: "four networks under ONNX Runtime on two A53s at 1.4 GHz (Fox-Red-Labs)"}
media:
  isp_count: {value: 1, unit: units, status: documented, source: "one VPAC3"}
  isp_mp_s: {value: 600, unit: MP/s, status: assumed, source: "as each VPAC3 of AM69A"}
  scaler_count: {value: 2, unit: units, status: documented, source: "SPRAD74, section 5: two inputs"}
  scaler_mp_s: {value: 480, unit: MP/s, status: assumed, source: "a pixel a clock at TDA4VM's 720 MHz; NV12 takes 1.5 clocks a pixel, as on AM62A"}
  codec_count: {value: 1, unit: units, status: documented, source: "processor-sdk-doc, Wave5 codec"}
  codec_mp_s: {value: 498, unit: MP/s, status: derived, source: "4K60; processor-sdk-doc, Wave5 codec"}
  jpeg_mp_s: {value: 50, unit: MP/s, status: assumed, source: "no measurement; half an A72's rate"}
  convert_mp_s: {value: 100, unit: MP/s, status: assumed, source: "no measurement; half an A72's rate"}
heaps:
  persistent_mib: {value: 64, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  scratch_mib: {value: 64, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  shared_mib: {value: 512, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  nc_persistent_mib: {value: 64, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  nc_scratch_mib: {value: 64, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
# Older memory maps, by the last release that has each. A release is assumed to take the map of its date.
earlier_heaps:
  "10.0":
    persistent_mib: {value: 112, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
    scratch_mib: {value: 112, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
    nc_persistent_mib: {value: 16, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
    nc_scratch_mib: {value: 16, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
