"""These rewrites change how the network is stored in its file."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Model, Node, Shape, Tensor, constant_of
from c7xsim.graph.weights import derived
from c7xsim.targets.behaviour import newest_ir_version, newest_opset
from c7xsim.transforms.rewrite import Context, Rewrite, Site
from c7xsim.writers.opsets import at_opset


def _float32_weights(context: Context) -> list[Site]:
    """Every float16 number is a float32 one too, and TIDL quantises the weights itself."""
    if not context.model.float16_weights:
        return []
    constants = {}
    for name, tensor in context.pinned_model.constants.items():
        if tensor.dtype == "float16":
            constants[name] = _widened(tensor)
    graph = context.graph
    edges = [name for name in graph.inputs + graph.outputs if graph.tensors[name].dtype == "float16"]
    return [Site("", constants=constants, file_change=partial(_in_float32, edges=edges))]


def _widened(tensor: Tensor) -> Tensor:
    if tensor.value is not None:
        return constant_of(tensor.value.astype(np.float32))
    return derived(tensor.shape, "float32", np.asarray, tensor)


def _in_float32(model: Model, edges: list[str]) -> Model:
    """Convert the model to float32. Its float16 inputs and outputs, `edges`, keep their type by a Cast."""
    inner = {name: f"{name}/float32" for name in edges}
    inputs = {entry.name for entry in model.inputs}
    nodes = [Node(inner[name], "Cast", (name,), (inner[name],), {"to": "float32"}) for name in edges if name in inputs]
    for node in model.nodes:
        attrs = {**node.attrs, "to": "float32"} if node.attrs.get("to") == "float16" else node.attrs
        reads = tuple(inner.get(name, name) for name in node.inputs)
        writes = tuple(inner.get(name, name) for name in node.outputs)
        nodes.append(replace(node, inputs=reads, outputs=writes, attrs=attrs))
    for name in edges:
        if name not in inputs:
            nodes.append(Node(f"{name}/float16", "Cast", (inner[name],), (name,), {"to": "float16"}))

    stated = {}
    for name, tensor in model.stated.items():
        stated[inner.get(name, name)] = replace(tensor, dtype="float32") if tensor.dtype == "float16" else tensor
    return replace(model, nodes=tuple(nodes), stated=stated)


def _ir_version(context: Context) -> list[Site]:
    """The IR version says which ONNX library can parse a file, and exporters stamp their own on any file."""
    newest = newest_ir_version(context.release)
    if context.model.ir_version <= newest:
        return []
    return [Site("", file_change=partial(replace, ir_version=newest))]


def _opset(context: Context) -> list[Site]:
    """Each release loads opsets up to some version, and most networks can be written in an older one."""
    newest = newest_opset(context.release)
    if context.model.opset <= newest or not context.fits_opset(newest):
        return []
    return [Site("", file_change=partial(_lowered, shapes=context.input_shapes, opset=newest))]


def _lowered(model: Model, shapes: dict[str, Shape], opset: int) -> Model:
    """Lower the opset, and clear the IR version so that the oldest possible one is written for older tools."""
    return replace(at_opset(model, infer(model, shapes), opset), ir_version=0)


def _node_order(context: Context) -> list[Site]:
    """ONNX Runtime sorts a file's nodes as it loads them, but TI's importer does not."""
    if not context.model.unsorted_nodes:
        return []
    return [Site("", file_change=partial(replace, unsorted_nodes=()))]  # a model is always written in order


def _inner_shapes(context: Context) -> list[Site]:
    """Without the shapes of inner tensors, TI's tools may refuse layers for an unknown dimension."""
    if not context.model.lacks_inner_shapes:
        return []
    shapes = {name: tensor for name, tensor in context.graph.tensors.items() if not tensor.constant}
    return [Site("", file_change=partial(_with_shapes, shapes=shapes))]


def _with_shapes(model: Model, shapes: dict[str, Tensor]) -> Model:
    return replace(model, stated={**shapes, **model.stated}, lacks_inner_shapes=False)


REWRITES = (
    Rewrite(
        id="float32-weights",
        description="Store the weights, and compute, in float32",
        matches="A file with float16 weights.",
        ensures="float32 throughout. Inputs and outputs that were float16 stay so, through a Cast. The values differ "
        "by what float16 had rounded away.",
        cures=("export-float16",),
        sites=_float32_weights,
    ),
    Rewrite(
        id="ir-version",
        description="Lower the file's IR version to one that the release loads",
        matches="A file whose IR version is newer than the release loads.",
        ensures="The same graph, in a file that TI's tools load.",
        cures=("export-ir-version",),
        sites=_ir_version,
    ),
    Rewrite(
        id="opset",
        description="Lower the opset to the newest that the release supports",
        matches="A file whose opset is newer than the release supports, if all its operators can be written in the "
        "older one.",
        ensures="The newest supported opset, with the operators that it lacks written out, and the oldest IR version "
        "that holds it.",
        cures=("export-opset", "opset-newer", "resize-opset"),
        sites=_opset,
    ),
    Rewrite(
        id="node-order",
        description="Sort the nodes in topological order",
        matches="A file that lists a node before one whose result it reads.",
        ensures="Each node comes after the nodes whose results it reads.",
        cures=("export-unsorted",),
        sites=_node_order,
    ),
    Rewrite(
        id="inner-shapes",
        description="State the shape of every tensor",
        matches="A file that states no shapes for its intermediate tensors.",
        ensures="Every tensor's shape is in the file.",
        cures=("export-inner-shapes", "field-deconv-shapes"),
        sites=_inner_shapes,
    ),
)
