schema: 1
name: tda4vm
description: TDA4VM, one C7100
aliases: [j721e, am68pa, tda4, j7, sk-tda4vm]
chip: tda4vm
generation: c7100
ti_config_ids: [0]
core:
  clock_mhz: {value: 1000, unit: MHz, status: documented, source: "edgeai-tidl-tools, notebook utilities"}
  count: {value: 1, unit: cores, status: documented, source: "edgeai-tidl-tools, notebook utilities"}
  vector_bits: {value: 512, unit: bits, status: documented, source: "TDA4VM TRM, SPRUIL1D"}
mma:
  panel: {value: 64, unit: elements, status: derived, source: "vector width over element width; agrees with the MMALIB 9.0 user guide"}
  bias_in_weights: {value: 1, unit: flag, status: documented, source: "MMALIB 9.0 user guide"}
  pads_in_memory: {value: 1, unit: flag, status: documented, source: "MMALIB 9.0 user guide"}
  depthwise_one_pass: {value: 0, unit: flag, status: derived, source: "MMALIB 9.0 cycle counts"}
  weights_from_l3: {value: 0, unit: flag, status: derived, source: "compiled plans for TDA4VM"}
  asymmetric: {value: 0, unit: flag, status: documented, source: "edgeai-tidl-tools, tidl_fsg_quantization.md"}
firmware:
  lookup_accelerated: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A"}
  lookup_accelerated_on_9_2: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  softmax_on_9_1: {value: 1, unit: flag, status: derived, source: "edgeai-tidl-tools, tidl_fsg_vtfr.md limits only AM62A"}
  conv_stride_3_on_10: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A"}
  conv_stride_3: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  wide_padding: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  deconv_16_bit: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  depth_to_space: {value: 1, unit: flag, status: derived, source: "TI's operator tables limit only AM62A and AM67A"}
  unsigned_matmul: {value: 0, unit: flag, status: documented, source: "TI's operator tables"}
  max_pool_5x5: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
  box_head_softmax: {value: 0, unit: flag, status: assumed, source: "TI's operator tables do not list it; it was seen accepted only on AM68A"}
l2:
  size_kib: {value: 448, unit: KiB, status: documented, source: "TI's device_config.cfg"}
l3:
  size_kib: {value: 7968, unit: KiB, status: documented, source: "TI's device_config.cfg"}
  reserved_kib: {value: 56, unit: KiB, status: derived, source: "highest address in compiled plans for TDA4VM and AM62A"}
ddr:
  mts: {value: 4266, unit: MT/s, status: documented, source: "SDK 9.0 datasheet"}
  bus_bits: {value: 32, unit: bits, status: documented, source: "SPRAD14, table 1-1"}
arm:
  count: {value: 2, unit: cores, status: documented, source: "SPRAD14, table 1-1"}
  gmac_s: {value: 11.6, unit: GMAC/s, status: fitted, source: "four networks under ONNX Runtime on two A72s at 2 GHz (Fox-Red-Labs)"}
  tensor_gb_s: {value: 2.16, unit: GB/s, status: fitted, source: "four networks under ONNX Runtime on two A72s at 2 GHz (Fox-Red-Labs)"}
media:
  isp_count: {value: 1, unit: units, status: documented, source: "SPRACX9, section 4.3"}
  isp_mp_s: {value: 720, unit: MP/s, status: documented, source: "SPRACX9, section 4.3"}
  scaler_count: {value: 2, unit: units, status: assumed, source: "two inputs, as on AM62A"}
  scaler_mp_s: {value: 480, unit: MP/s, status: assumed, source: "a pixel a clock at 720 MHz; NV12 takes 1.5 clocks a pixel, as on AM62A"}
  codec_count: {value: 1, unit: units, status: documented, source: "the decoder; processor-sdk-doc, D5520 and VXE384"}
  codec_mp_s: {value: 498, unit: MP/s, status: derived, source: "eight 1080p30 streams; processor-sdk-doc, D5520 and VXE384"}
  encoder_mp_s: {value: 125, unit: MP/s, status: derived, source: "two 1080p30 streams; processor-sdk-doc, D5520 and VXE384"}
  encoder_frame_mp: {value: 2.09, unit: MP, status: derived, source: "1080p; processor-sdk-doc, D5520 and VXE384"}
  encodes_h265: {value: 0, unit: flag, status: documented, source: "processor-sdk-doc, D5520 and VXE384"}
  jpeg_mp_s: {value: 100, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  convert_mp_s: {value: 200, unit: MP/s, status: assumed, source: "no measurement; a round figure for an A72 at 2 GHz"}
  display_mp_s: {value: 249, unit: MP/s, status: derived, source: "DisplayPort stops at 4K30; processor-sdk-doc, DSS7"}
heaps:
  persistent_mib: {value: 256, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  scratch_mib: {value: 368, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  shared_mib: {value: 512, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
# Older memory maps, by the last release that has each. A release is assumed to take the map of its date.
earlier_heaps:
  "8.0":
    scratch_mib: {value: 256, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
  "8.1":
    scratch_mib: {value: 384, unit: MiB, status: documented, source: "vision_apps system_memory_map"}
