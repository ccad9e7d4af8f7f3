"""Check a plan from scratch, sharing no logic with the code that made it."""

from c7xsim.base.units import KIB
from c7xsim.planner.plan import Buffer, Plan
from c7xsim.targets.schema import Device


class PlanError(AssertionError):
    """The planner has a bug. No input should be able to cause this."""


def verify(plan: Plan, device: Device) -> None:
    written: set[str] = set()
    for index, step in enumerate(plan.steps):
        layer = step.layer
        if step.schedule.l2_bytes > device.l2.size_kib * KIB:
            raise PlanError(f"{layer.name} needs {step.schedule.l2_bytes} bytes of L2")
        for name in layer.inputs:
            if name not in written and not plan.program.values[name].shared:
                raise PlanError(f"{layer.name} reads {name} before it is written")
        for name in layer.inputs + layer.outputs:
            buffer = plan.buffer_of(name)
            if not buffer.first_step <= index <= buffer.last_step:
                raise PlanError(f"{layer.name} uses {name} outside its live range")
        written.update(layer.outputs)
    if plan.l3_peak_bytes > device.l3.usable_bytes:
        raise PlanError(f"L3 is used up to {plan.l3_peak_bytes}")
    for memory in ("l3", "ddr"):
        live: list[Buffer] = []
        for buffer in sorted((b for b in plan.buffers.values() if b.memory == memory), key=lambda b: b.first_step):
            live = [other for other in live if other.last_step >= buffer.first_step]
            for other in live:
                if other.address < buffer.end and buffer.address < other.end and not _is_in_place(plan, buffer, other):
                    raise PlanError(f"{buffer.name} and {other.name} overlap in {memory}")
            live.append(buffer)


def _is_in_place(plan: Plan, new: Buffer, old: Buffer) -> bool:
    """Declared, and by the very layer that reads the old tensor for the last time."""
    writer = plan.steps[new.first_step].layer
    return old.name in new.overwrites and old.last_step == new.first_step and old.name in writer.inputs
