"""What a plan asks of each DDR heap.

TI publishes what its memory records hold, but not their sizes. The fixed parts here are derived from the heap
use of TI's MobileNet v1 demo on four devices.
"""

from typing import NamedTuple

from c7xsim.base.units import KIB
from c7xsim.compiler.target import Target
from c7xsim.planner.plan import Buffer, Plan
from c7xsim.targets import behaviour, kernels

_LAYER_STATE_BYTES = 40 * KIB
_STATISTICS_BYTES = KIB  # for each layer; assumed
_CONTEXT_BYTES = 150 * KIB  # besides a copy of L3


class Demand(NamedTuple):
    what: str
    size_bytes: int
    nodes: tuple[str, ...] = ()
    assumed: bool = False
    follows_size: bool = False


def heap_demands(plan: Plan, target: Target) -> dict[str, list[Demand]]:
    """By the heap's name in the device file, less `_mib`."""
    device = target.device
    layers = [step.layer for step in plan.steps if step.layer.kernel is not kernels.ARM]
    heaviest = max(layers, key=lambda layer: layer.weight_bytes).nodes if layers else ()
    weight_bytes, used = sum(layer.weight_bytes for layer in layers), bool(layers)
    edges = dict.fromkeys(name for subgraph in plan.program.subgraphs for name in subgraph.inputs + subgraph.outputs)
    demands = {
        "persistent": [
            Demand("weights", weight_bytes, heaviest),
            Demand("an assumed second copy of the weights", weight_bytes, assumed=True),
            Demand(
                "layer state", len(layers) * _LAYER_STATE_BYTES + used * behaviour.FIXED_STATE_BYTES.on(target.rules)
            ),
        ],
        "scratch": [Demand("layer work space", used * behaviour.WORK_SPACE_BYTES.on(target.rules))],
        "shared": [
            Demand("the network file", weight_bytes, heaviest),
            *(_tensor_demand(plan, plan.buffers[name], plan.replicas) for name in edges),
        ],
        "nc_persistent": [
            Demand("pre-emption context", used * (device.l3.size_kib * KIB + _CONTEXT_BYTES)),
            *_spilled_tensors(plan),
        ],
        "nc_scratch": [Demand("statistics", len(layers) * _STATISTICS_BYTES)],
    }
    for heap in ("persistent", "scratch"):
        if getattr(device.heaps, f"nc_{heap}_mib") is None:
            demands[heap] += demands.pop(f"nc_{heap}")
    return demands


def _tensor_demand(plan: Plan, buffer: Buffer, copies: int = 1) -> Demand:
    nodes = plan.steps[buffer.first_step].layer.nodes[:1]
    return Demand(plan.program.values[buffer.name].origin, buffer.size_bytes * copies, nodes, follows_size=True)


def _spilled_tensors(plan: Plan) -> list[Demand]:
    """Each subgraph keeps its own arena: the tensors that are live at its peak, and the gaps between them."""
    demands = []
    for subgraph in plan.program.subgraphs:
        spilled = [
            b
            for b in plan.buffers.values()
            if b.memory == "ddr" and plan.steps[b.first_step].layer.stage == subgraph.stage
        ]
        if spilled:
            live_at: dict[int, list[Buffer]] = {}
            for buffer in spilled:
                for step in buffer.steps:
                    live_at.setdefault(step, []).append(buffer)
            peak = max(live_at.values(), key=lambda buffers: sum(buffer.size_bytes for buffer in buffers))
            gap_bytes = max(buffer.end for buffer in spilled) - sum(buffer.size_bytes for buffer in peak)
            demands += [
                *(_tensor_demand(plan, buffer) for buffer in peak),
                Demand("gaps between tensors", gap_bytes, follows_size=True),
            ]
    return demands
