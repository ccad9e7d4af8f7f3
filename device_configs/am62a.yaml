schema: 1
name: am62a
description: AM62A7, one C7504
aliases: [am62a7, am62ax, sk-am62a-lp]
chip: am62a
generation: c7504
ti_config_ids: [4, 257]
first_sdk: "8.6"
# From sdk_version_compatibility_table.md of edgeai-tidl-tools
skipped_sdks: ["11.0"]
patch_only_sdks: ["11.2"]
core:
  clock_mhz: {value: 850, unit: MHz, status: documented, source: "edgeai-tidl-tools, notebook utilities; 1000 needs a 0.85 V core"}
  count: {value: 1, unit: cores, status: documented, source: "edgeai-tidl-tools, notebook utilities"}
  vector_bits: {value: 256, unit: bits, status: documented, source: "SPRAD74, section 4.1"}
mma:
  panel: {value: 32, unit: elements, status: derived, source: "vector width over element width; agrees with the MMALIB 9.0 user guide"}
  bias_in_weights: {value: 0, unit: flag, status: derived, source: "compiled plans for AM62A"}
  pads_in_memory: {value: 0, unit: flag, status: derived, source: "compiled plans for AM62A"}
  depthwise_one_pass: {value: 1, unit: flag, status: derived, source: "TI's cycle estimates for AM62A"}
  weights_from_l3: {value: 1, unit: flag, status: derived, source: "compiled plans for AM62A"}
firmware:
  lookup_accelerated: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  lookup_accelerated_on_9_2: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  softmax_on_9_1: {value: 0, unit: flag, status: documented, source: "edgeai-tidl-tools, tidl_fsg_vtfr.md"}
  conv_stride_3_on_10: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  conv_stride_3: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  wide_padding: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  deconv_16_bit: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  depth_to_space: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  unsigned_matmul: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only TDA4VM"}
  max_pool_5x5: {value: 0, unit: flag, status: derived, source: "TI's operator tables do not list it, and a user saw it refused on 11.2"}
  box_head_softmax: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
l2:
  size_kib: {value: 224, unit: KiB, status: documented, source: "TI's device_config.cfg; the auxiliary L2"}
l3:
  size_kib: {value: 1024, unit: KiB, status: documented, source: "TI's device_config.cfg; the main L2"}
  reserved_kib: {value: 56, unit: KiB, status: derived, source: "highest address in compiled plans for TDA4VM and AM62A"}
ddr:
  mts: {value: 3733, unit: MT/s, status: documented, source: "Linux performance guide"}
  bus_bits: {value: 32, unit: bits, status: documented, source: "TI's DDR configuration tool"}
arm:
  count: {value: 4, unit: cores, status: documented, source: "U-Boot board notes"}
  gmac_s: {value: 3.8, unit: GMAC/s, status: derived, source: "AM67A's rate, scaled from 1.4 GHz to the kit's 1.2 (Linux performance guide)"}
  tensor_gb_s: {value: 0.88, unit: GB/s, status: derived, source: "AM67A's rate, scaled from 1.4 GHz to the kit's 1.2 (Linux performance guide)"}
media:
  isp_count: {value: 1, unit: units, status: documented, source: "SPRADH2A, section 2.3"}
  isp_mp_s: {value: 315, unit: MP/s, status: documented, source: "SPRADH2A, section 2.3"}
  scaler_count: {value: 2, unit: units, status: documented, source: "SPRAD74, section 5: two inputs"}
  scaler_mp_s: {value: 240, unit: MP/s, status: derived, source: "one 1080p30 camera on a display loads the two inputs 53% in all (processor-sdk-doc, TIOVX apps datasheet)"}
  codec_count: {value: 1, unit: units, status: documented, source: "U-Boot board notes"}
  codec_mp_s: {value: 240, unit: MP/s, status: documented, source: "U-Boot board notes"}
  jpeg_mp_s: {value: 50, unit: MP/s, status: assumed, source: "no measurement; half an A72's rate"}
  convert_mp_s: {value: 100, unit: MP/s, status: assumed, source: "no measurement; half an A72's rate"}
  jpeg_encoder_mp_s: {value: 416, unit: MP/s, status: documented, source: "U-Boot board notes"}
heaps:
  persistent_mib: {value: 112, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  scratch_mib: {value: 112, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  shared_mib: {value: 172, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  nc_persistent_mib: {value: 16, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  nc_scratch_mib: {value: 16, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
# Older memory maps, by the last release that has each. A release is assumed to take the map of its date.
earlier_heaps:
  "11.0":
    shared_mib: {value: 176, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
