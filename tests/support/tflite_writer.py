"""Write small TFLite files with the schema's own builders."""

import flatbuffers
import numpy as np
import tflite


def tflite_bytes(tensors, operators, inputs, outputs, constants_at=None):
    """`tensors` maps a name to a shape or a constant array.

    An operator is (kind, inputs, outputs), then either a table's name and fields, or a custom operator's bytes.
    With `constants_at`, the constants follow the FlatBuffer from that offset on, as in a large model.
    """
    builder = flatbuffers.Builder()
    names = list(tensors)
    appended = b""

    def table(kind, **fields):
        getattr(tflite, f"{kind}Start")(builder)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name}")(builder, value)
        return getattr(tflite, f"{kind}End")(builder)

    def tables(offsets):
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()

    def numbers(values):
        return builder.CreateNumpyVector(np.array(values, np.int32))

    def indices(text):
        return numbers([names.index(name) for name in text.split()])

    buffers, entries = [table("Buffer")], []
    for name, given in tensors.items():
        constant = isinstance(given, np.ndarray)
        if constant and constants_at:
            buffers.append(table("Buffer", Offset=constants_at + len(appended), Size=given.nbytes))
            appended += given.tobytes()
        elif constant:
            buffers.append(table("Buffer", Data=builder.CreateByteVector(given.tobytes())))
        kind = getattr(tflite.TensorType, given.dtype.name.upper() if constant else "FLOAT32")
        shape, label = numbers(given.shape if constant else given), builder.CreateString(name)
        entries.append(table("Tensor", Shape=shape, Name=label, Type=kind, Buffer=(len(buffers) - 1) * constant))
    codes, steps = [], []
    for kind, reads, writes, *options in operators:
        number = getattr(tflite.BuiltinOperator, kind, tflite.BuiltinOperator.CUSTOM)
        codes.append(
            table(
                "OperatorCode",
                CustomCode=builder.CreateString(kind),
                BuiltinCode=number,
                DeprecatedBuiltinCode=min(number, 127),
            )
        )
        fields = {"OpcodeIndex": len(codes) - 1, "Inputs": indices(reads), "Outputs": indices(writes)}
        if len(options) == 1:
            fields["CustomOptions"] = builder.CreateByteVector(options[0])
        elif options:
            fields |= {
                "BuiltinOptionsType": getattr(tflite.BuiltinOptions, options[0]),
                "BuiltinOptions": table(options[0], **options[1]),
            }
        steps.append(table("Operator", **fields))
    graph = table(
        "SubGraph", Tensors=tables(entries), Operators=tables(steps), Inputs=indices(inputs), Outputs=indices(outputs)
    )
    builder.Finish(
        table("Model", Version=3, OperatorCodes=tables(codes), Subgraphs=tables([graph]), Buffers=tables(buffers)),
        b"TFL3",
    )
    return bytes(builder.Output()).ljust(constants_at or 0, b"\0") + appended


def ints(*values):
    return np.array(values, np.int32)


def small_classifier():
    conv = {"StrideH": 2, "StrideW": 1, "FusedActivationFunction": 1}
    depthwise = {"StrideH": 1, "StrideW": 1, "FusedActivationFunction": 3}
    tensors = {
        "x": (1, 24, 40, 3), "half": np.zeros((16, 3, 5, 3), np.float16), "w": (16, 3, 5, 3), "a": (1, 12, 40, 16),
        "d": np.zeros((1, 5, 3, 16), np.float32), "b": (1, 12, 40, 16), "c": (1, 12, 40, 16), "axes": ints(1, 2),
        "m": (1, 16), "f": np.zeros((10, 16), np.float32), "y": (1, 10),
    }  # fmt: skip
    operators = [
        ("DEQUANTIZE", "half", "w"),
        ("CONV_2D", "x w", "a", "Conv2DOptions", conv),
        ("DEPTHWISE_CONV_2D", "a d", "b", "DepthwiseConv2DOptions", depthwise),
        ("ADD", "a b", "c"),
        ("MEAN", "c axes", "m"),
        ("FULLY_CONNECTED", "m f", "y"),
    ]
    return tflite_bytes(tensors, operators, "x", "y")
