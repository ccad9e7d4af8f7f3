"""Standard operators with no rule here (signal processing, losses, the newest) ask ONNX, one node at a time."""

from c7xsim.graph.ir import Tensor
from c7xsim.graph.shapes.registry import Operation

_ONNX_NAMES = {"float32": "FLOAT", "float64": "DOUBLE"}


def standard_outputs(operation: Operation, opset: int) -> list[Tensor] | None:
    """None if ONNX does not know the operator, or cannot fix every side."""
    if "proto" not in operation.node.attrs:
        return None
    import onnx

    proto = onnx.NodeProto.FromString(operation.attr("proto"))
    given = {name: tensor for name, tensor in zip(operation.node.inputs, operation.inputs, strict=True) if tensor}
    types = {
        name: onnx.helper.make_tensor_type_proto(
            onnx.TensorProto.DataType.Value(_ONNX_NAMES.get(x.dtype, x.dtype.upper())), x.shape
        )
        for name, x in given.items()
    }
    values = {name: onnx.numpy_helper.from_array(x.value, name) for name, x in given.items() if x.value is not None}
    try:
        schema = onnx.defs.get_schema(proto.op_type, opset)
        found = onnx.shape_inference.infer_node_outputs(
            schema, proto, types, values, opset_imports=[onnx.helper.make_opsetid("", opset)]
        )
    except (
        onnx.defs.SchemaError,
        onnx.shape_inference.InferenceError,
        onnx.checker.ValidationError,
        RuntimeError,
        KeyError,
    ):
        return None
    outputs = []
    for name in operation.node.outputs:
        kind = found.get(name, onnx.TypeProto()).tensor_type
        if name and not (kind.HasField("shape") and all(side.HasField("dim_value") for side in kind.shape.dim)):
            return None
        dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type or 1).name
        outputs.append(Tensor(tuple(side.dim_value for side in kind.shape.dim), dtype))
    return outputs
