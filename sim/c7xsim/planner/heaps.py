"""What a plan asks of each DDR heap.

TI publishes which of TIDL's memory records are cacheable and which persist, and the heap of each follows from that.
"""

from collections import defaultdict
from itertools import accumulate

from msgspec import Struct

from c7xsim.base.units import KIB
from c7xsim.compiler.target import Target
from c7xsim.planner.plan import Buffer, Plan
from c7xsim.targets import behaviour

_HEAPS = ("persistent", "scratch", "shared", "nc_persistent", "nc_scratch")


class Demand(Struct, frozen=True):
    """One thing that a heap must hold."""

    what: str
    size_bytes: int
    nodes: tuple[str, ...] = ()
    assumed: bool = False
    follows_size: bool = False  # it shrinks with the input


def heap_demands(plan: Plan, target: Target) -> dict[str, list[Demand]]:
    """Return what each heap must hold, by the heap's name in the device file without `_mib`."""
    demands: dict[str, list[Demand]] = {heap: [] for heap in _HEAPS}
    if any(not step.layer.on_arm for step in plan.steps):
        demands = _records(plan, target)
    # A device without non-cacheable heaps is assumed to keep their records in the cacheable ones.
    heaps = target.device.heaps
    if heaps.nc_persistent_mib is None:
        demands["persistent"] += demands.pop("nc_persistent")
    if heaps.nc_scratch_mib is None:
        demands["scratch"] += demands.pop("nc_scratch")
    return demands


def _records(plan: Plan, target: Target) -> dict[str, list[Demand]]:
    device = target.device
    records = device.records
    layers = [step.layer for step in plan.steps if not step.layer.on_arm]
    heaviest = max(layers, key=lambda layer: layer.weight_bytes).nodes
    weight_bytes = sum(layer.weight_bytes for layer in layers)
    state_bytes = int(len(layers) * records.layer_state_kib * KIB) + behaviour.FIXED_STATE_BYTES.on(target.rules)
    context_bytes = int((device.l3.size_kib + records.context_kib) * KIB)
    return {
        "persistent": [
            Demand("weights", weight_bytes, heaviest),
            Demand("an assumed second copy of the weights", weight_bytes, assumed=True),
            Demand("layer state", state_bytes),
        ],
        "scratch": [Demand("layer work space", behaviour.WORK_SPACE_BYTES.on(target.rules))],
        "shared": [Demand("the network file", weight_bytes, heaviest), *_edge_tensors(plan)],
        "nc_persistent": [Demand("pre-emption context", context_bytes), *_spilled_tensors(plan)],
        "nc_scratch": [Demand("statistics", int(len(layers) * records.statistics_kib * KIB))],
    }


def _tensor_demand(plan: Plan, buffer: Buffer, copies: int = 1) -> Demand:
    nodes = plan.steps[buffer.first_step].layer.nodes[:1]
    return Demand(plan.program.values[buffer.name].origin, buffer.size_bytes * copies, nodes, follows_size=True)


def _edge_tensors(plan: Plan) -> list[Demand]:
    """Return the subgraphs' inputs and outputs, which the Arm must reach."""
    names: dict[str, None] = {}
    for subgraph in plan.program.subgraphs:
        names |= dict.fromkeys(subgraph.inputs + subgraph.outputs)
    return [_tensor_demand(plan, plan.buffers[name], plan.replicas) for name in names]


def _spilled_tensors(plan: Plan) -> list[Demand]:
    """Each subgraph keeps its own arena: the tensors that are live at its peak, and the gaps between them."""
    by_stage: defaultdict[int, list[Buffer]] = defaultdict(list)
    for buffer in plan.buffers.values():
        if buffer.memory == "ddr":
            by_stage[plan.steps[buffer.first_step].layer.stage].append(buffer)
    demands = []
    for subgraph in plan.program.subgraphs:
        spilled = by_stage[subgraph.stage]
        if not spilled:
            continue
        peak = _live_at_peak(spilled)
        gap_bytes = max(buffer.end for buffer in spilled) - _total_bytes(peak)
        demands += [_tensor_demand(plan, buffer) for buffer in peak]
        demands.append(Demand("gaps between tensors", gap_bytes, follows_size=True))
    return demands


def _live_at_peak(buffers: list[Buffer]) -> list[Buffer]:
    changes = [0] * (max(buffer.last_step for buffer in buffers) + 2)
    for buffer in buffers:
        changes[buffer.first_step] += buffer.size_bytes
        changes[buffer.last_step + 1] -= buffer.size_bytes
    live_bytes = list(accumulate(changes))
    peak_step = live_bytes.index(max(live_bytes))
    return [buffer for buffer in buffers if peak_step in buffer.steps]


def _total_bytes(buffers: list[Buffer]) -> int:
    return sum(buffer.size_bytes for buffer in buffers)
