"""Every float16 number is a float32 one too, and TIDL quantises the weights itself."""

from functools import partial

import numpy as np
from msgspec.structs import replace

from c7xsim.graph.ir import Model, Node, Tensor, constant_of
from c7xsim.graph.weights import derived
from c7xsim.transforms.rewrite import Context, Rewrite, Site


def _sites(context: Context) -> list[Site]:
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
    """`edges` are the float16 inputs and outputs, which keep their type through a Cast."""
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


REWRITE = Rewrite(
    id="float32-weights",
    description="Store the weights, and compute, in float32",
    matches="A file with float16 weights.",
    ensures="float32 throughout. Inputs and outputs that were float16 stay so, through a Cast. The values differ by "
    "what float16 had rounded away.",
    keeps_result=True,
    cures=("export-float16",),
    may_be_faster=False,
    sites=_sites,
)
