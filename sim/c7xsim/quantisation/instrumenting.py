"""Write the nodes that round into the float model. Their steps, bounds and weights are named parameters."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from c7xsim.graph.ir import Array
from c7xsim.quantisation.grids import Grid
from c7xsim.quantisation.runtime import inputs_for, with_nodes
from c7xsim.quantisation.sites import Site, TensorSite, WeightSite

Parameters = dict[str, Array]


def grid_parameters(site: TensorSite, grid: Grid) -> Parameters:
    """Return the parameters with which the site rounds to this grid."""
    values = {"step": grid.step, "low": grid.low, "high": grid.high}
    return {_name(site.tensor, role): np.array(value, np.float32) for role, value in values.items()}


def weight_parameters(site: WeightSite, weights: Array, shift: "Array | None") -> Parameters:
    """Return the parameters with which the site's node takes these weights, and has its result shifted."""
    parameters = {_name(site.tensor, "weights"): weights}
    if shift is not None:
        parameters[_name(site.tensor, "shift")] = shift
    return parameters


def with_open_parameters(base: onnx.ModelProto, sites: Sequence[Site], parameters: Parameters) -> onnx.ModelProto:
    """Return the model with each parameter as an input, so that one session serves for any values of them."""
    proto = with_nodes(base, _nodes(base, sites, parameters))
    proto.graph.input.extend(inputs_for(parameters))
    return proto


def with_fixed_parameters(base: onnx.ModelProto, sites: Sequence[Site], parameters: Parameters) -> onnx.ModelProto:
    """Return the quantised model, with the inputs and outputs of the float one."""
    proto = with_nodes(base, _nodes(base, sites, parameters))
    proto.graph.initializer.extend(numpy_helper.from_array(values, name) for name, values in parameters.items())
    return proto


def _name(tensor: str, role: str) -> str:
    return f"c7xsim/{role}/{tensor}"


def _nodes(base: onnx.ModelProto, sites: Sequence[Site], parameters: Mapping[str, Array]) -> list[onnx.NodeProto]:
    weighted = {site.tensor: site for site in sites if isinstance(site, WeightSite)}
    tensor_sites = [site for site in sites if isinstance(site, TensorSite)]
    rounded = {site.tensor for site in tensor_sites if site.readers is None}
    entering = {site.tensor: site.readers for site in tensor_sites if site.readers is not None}

    nodes = []
    entered = set()
    for original in base.graph.node:
        node = onnx.NodeProto()
        node.CopyFrom(original)
        result = original.output[0]
        for index, name in enumerate(original.input):
            if result in weighted and name == weighted[result].constant:
                node.input[index] = _name(result, "weights")
            elif result in entering.get(name, ()):
                node.input[index] = _name(name, "entered")
                if name not in entered:
                    entered.add(name)
                    nodes += _rounding(name, name, node.input[index])
        nodes.append(node)
        for index, name in enumerate(original.output):
            # The tensor keeps its name, and the nodes that are added go before it.
            unrounded = _name(name, "unrounded") if name in rounded else name
            node.output[index] = unrounded
            if _name(name, "shift") in parameters:
                node.output[index] = _name(name, "unshifted")
                nodes.append(helper.make_node("Add", [node.output[index], _name(name, "shift")], [unrounded]))
            if name in rounded:
                nodes += _rounding(name, unrounded, name)
    return nodes


def _rounding(tensor: str, source: str, result: str) -> list[onnx.NodeProto]:
    """Return nodes that round the tensor. QuantizeLinear would not do, since it has 16 bits only from opset 21."""
    step, low, high = (_name(tensor, role) for role in ("step", "low", "high"))
    in_steps, whole, clamped = (_name(tensor, role) for role in ("in_steps", "whole", "clamped"))
    return [
        helper.make_node("Div", [source, step], [in_steps]),
        helper.make_node("Round", [in_steps], [whole]),
        helper.make_node("Clip", [whole, low, high], [clamped]),
        helper.make_node("Mul", [clamped, step], [result]),
    ]
