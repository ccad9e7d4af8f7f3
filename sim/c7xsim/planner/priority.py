"""Which tensors give up L3 to others.

TI's plans from release 9.0 fill L3 first come, first served, even with a tensor that then blocks it for the rest
of the network. In its plan from 10.0, such tensors go to DDR although L3 is empty when they are written.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate

from c7xsim.compiler.program import Layer, Program
from c7xsim.compiler.target import Target
from c7xsim.planner.placement import may_run_in_place
from c7xsim.planner.plan import Layout
from c7xsim.targets import performance


def yielding_tensors(
    layers: Sequence[Layer],
    program: Program,
    layouts: Mapping[str, Layout],
    ranges: Mapping[str, tuple[int, int]],
    target: Target,
) -> set[str]:
    """Those left without room when L3 is promised to the shortest lives first. Addresses come later."""
    if not performance.SHORT_LIVES_TAKE_L3_FIRST.on(target.rules):
        return set()
    l3_bytes = target.device.l3.usable_bytes
    lives = {}
    for name, (first, last) in ranges.items():
        if not program.values[name].shared and layouts[name].size_bytes <= l3_bytes:
            lives[name] = range(first, max(first + 1, last + (not may_run_in_place(layers[last]))))
    changes = [0] * (len(layers) + 1)
    for name, life in lives.items():
        changes[life.start] += layouts[name].size_bytes
        changes[life.stop] -= layouts[name].size_bytes
    if max(accumulate(changes)) <= l3_bytes:
        return set()
    promised, yielding = [0] * len(layers), set()
    for name, life in sorted(lives.items(), key=lambda entry: len(entry[1])):
        size_bytes, steps = layouts[name].size_bytes, slice(life.start, life.stop)
        if max(promised[steps]) + size_bytes <= l3_bytes:
            promised[steps] = [held + size_bytes for held in promised[steps]]
        else:
            yielding.add(name)
    return yielding
