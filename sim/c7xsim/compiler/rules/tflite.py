"""TI's table of TFLite operators, which is not its table of ONNX's."""

# By the first release that lists them. RELU6 is missing from the table of 11.2, and runs. SUB was seen on 10.0.
# PRELU, TANH, ELU, DIV, SQUEEZE, CAST and SPACE_TO_DEPTH are in that table, and are dated like their ONNX twins.
FIRST_LISTED = {
    "8.0": (
        "ADD ARG_MAX AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE FULLY_CONNECTED "
        "LEAKY_RELU LOGISTIC MAX_POOL_2D MEAN MINIMUM MUL PAD PRELU RELU RELU6 RESHAPE RESIZE_BILINEAR "
        "RESIZE_NEAREST_NEIGHBOR SOFTMAX TFLite_Detection_PostProcess TRANSPOSE TRANSPOSE_CONV"
    ),
    "8.6": "ELU TANH",
    "10.0": "BATCH_TO_SPACE_ND CAST DEQUANTIZE DIV PACK QUANTIZE SPACE_TO_BATCH_ND SQUEEZE STRIDED_SLICE SUB",
    "11.0": "SPACE_TO_DEPTH",
}
