"""Standard operators with no rule here (signal processing, losses, the newest) ask ONNX, one node at a time."""

from c7xsim.graph.ir import Tensor
from c7xsim.graph.onnx_file import type_number
from c7xsim.graph.shapes.operation import Operation


def standard_outputs(operation: Operation, opset: int) -> list[Tensor] | None:
    """None if ONNX does not know the operator, or cannot fix every side."""
    if "proto" not in operation.node.attrs or operation.node.domain:
        return None
    import onnx

    proto = onnx.NodeProto.FromString(operation.attr("proto"))
    proto.input[:] = operation.node.inputs
    proto.output[:] = operation.node.outputs
    types = {}
    values = {}
    for name, tensor in zip(operation.node.inputs, operation.inputs, strict=True):
        if tensor:
            types[name] = onnx.helper.make_tensor_type_proto(type_number(tensor.dtype), tensor.shape)
        if tensor and tensor.value is not None:
            values[name] = onnx.numpy_helper.from_array(tensor.value, name)

    refusals = (onnx.defs.SchemaError, onnx.shape_inference.InferenceError, onnx.checker.ValidationError)
    try:
        schema = onnx.defs.get_schema(proto.op_type, opset)
        opsets = [onnx.helper.make_opsetid("", opset)]
        found = onnx.shape_inference.infer_node_outputs(schema, proto, types, values, opset_imports=opsets)
    except (*refusals, RuntimeError, KeyError):
        return None

    outputs = []
    for name in operation.node.outputs:
        kind = found.get(name, onnx.TypeProto()).tensor_type
        is_fixed = kind.HasField("shape") and all(side.HasField("dim_value") for side in kind.shape.dim)
        if name and not is_fixed:
            return None
        dtype = onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type or onnx.TensorProto.FLOAT).name
        outputs.append(Tensor(tuple(side.dim_value for side in kind.shape.dim), dtype))
    return outputs
