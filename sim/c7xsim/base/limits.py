"""Limits on input, well above real use. docs/formats.md lists them."""

MODEL_FILE_BYTES = 2**31 - 1  # also the most that protobuf and FlatBuffers can hold
TEXT_FILE_BYTES = 8 * 2**20
YAML_FILE_BYTES = 2**20
NODES = 100_000
NESTING = 64
RANK = 16
TENSOR_ELEMENTS = 2**36
SIDE_PIXELS = 32_768
BATCH = 1024
POINTS = 10_000
EXACT_BLOCKS = 2_000_000
WORKLOAD_FRAMES = 1_000_000
