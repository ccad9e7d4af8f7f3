"""What the Arm does: layers in floating point, and the hand-over to and from a subgraph."""

from math import prod

from msgspec import Struct

from c7xsim.base.units import MIB
from c7xsim.compiler.program import Layer, Program, Subgraph
from c7xsim.graph import layer_kinds as kinds
from c7xsim.targets.schema import Device

# The Arm runs a pattern's nodes one by one. These are their bytes, over those of the pattern's input and output.
_PASSES = {"GeluPattern": 5.5, "LayerNormPattern": 4, "SiLU": 2.5}
# These take an exponential or the like for each element, as do the activations that TIDL looks up in a table.
_FUNCTIONS = ("Softmax", "LogSoftmax", "Erf", "Gelu", "BiasGelu", "FastGelu", "QuickGelu", "Softplus", "Selu", "Celu")
_PLAIN_ACTIVATIONS = ("Ceil", "Floor", "Round", "Sign", "HardSigmoid", "HardSwish")


class ArmWork(Struct, frozen=True):
    """One task that the Arm does during a call."""

    name: str
    time_us: float
    read_bytes: int = 0
    write_bytes: int = 0


def layer_work(layer: Layer, program: Program, replicas: int, device: Device) -> ArmWork:
    """Return the work of running a layer on the Arm, for all of a call's frames."""
    write_bytes = sum(program.values[name].bytes for name in layer.outputs)
    read_bytes = sum(program.values[name].bytes for name in layer.inputs)
    if layer.kind is kinds.RESHAPE:
        read_bytes = write_bytes = 0
    elif layer.kind is kinds.SLICE:
        read_bytes = write_bytes
    passes = _PASSES.get(layer.op, 1)
    read_bytes = (round(read_bytes * passes) + layer.weight_bytes + layer.body.tensor_bytes) * replicas
    write_bytes = round(write_bytes * passes) * replicas

    timing = device.timing
    mac_factor = timing.arm_matmul_factor if layer.kind is kinds.FC else 1
    time_us = _node_us(layer.all_macs * mac_factor * replicas, read_bytes + write_bytes, device)
    time_us += layer.body.nodes * replicas * timing.arm_node_us
    if _takes_a_function(layer):
        time_us += prod(layer.shape) * replicas * timing.arm_function_ns / 1e3
    return ArmWork(layer.name, time_us, read_bytes, write_bytes)


def _takes_a_function(layer: Layer) -> bool:
    return layer.op in _FUNCTIONS or (layer.kind is kinds.ACTIVATION and layer.op not in _PLAIN_ACTIVATIONS)


def python_work(program: Program, replicas: int, device: Device) -> ArmWork:
    """Return the work that the `python` timer sees and `invoke` does not."""
    copies_us = device.timing.copy_us_per_mib * program.edge_bytes * replicas / MIB
    return ArmWork("Python and copies", device.timing.python_call_us + copies_us)


def before_subgraph(subgraph: Subgraph, program: Program, replicas: int, device: Device) -> list[ArmWork]:
    """Return the Arm's tasks before a subgraph runs, in order."""
    copies_us = device.timing.copy_us_per_mib * subgraph.handover_bytes * replicas / MIB
    input_convert_bytes, _ = subgraph.arm_convert_bytes
    return [
        ArmWork("copies between stages", copies_us),
        _conversion(input_convert_bytes * replicas, device),
        _cache_upkeep(subgraph.inputs, program, replicas, device),
        ArmWork("message", device.timing.message_us / 2),
    ]


def after_subgraph(subgraph: Subgraph, program: Program, replicas: int, device: Device) -> list[ArmWork]:
    """Return the Arm's tasks after a subgraph has run, in order."""
    _, output_convert_bytes = subgraph.arm_convert_bytes
    return [
        ArmWork("message", device.timing.message_us / 2),
        _cache_upkeep(subgraph.outputs, program, replicas, device),
        _conversion(output_convert_bytes * replicas, device),
    ]


def _conversion(tensor_bytes: int, device: Device) -> ArmWork:
    return ArmWork("conversion", _node_us(0, tensor_bytes, device) if tensor_bytes else 0)


def _cache_upkeep(names: tuple[str, ...], program: Program, replicas: int, device: Device) -> ArmWork:
    """Each tensor is mapped, and flushed from the Arm's caches."""
    shared_mib = sum(program.values[name].bytes for name in names) * replicas / MIB
    return ArmWork("cache upkeep", len(names) * device.timing.tensor_us + shared_mib * device.timing.cache_us_per_mib)


def _node_us(macs: float, tensor_bytes: int, device: Device) -> float:
    """The times to compute and to move data add up, as they did when both rates were fitted to whole networks."""
    memory_gb_s = min(device.arm.tensor_gb_s, device.sustained_ddr_gb_s)
    return device.timing.arm_node_us + (macs / device.arm.gmac_s + tensor_bytes / memory_gb_s) / 1e3
