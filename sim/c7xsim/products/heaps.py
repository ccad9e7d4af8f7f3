"""The firmware's heaps, with several networks loaded at once."""

from collections.abc import Iterable, Sequence

from c7xsim.products.product import Member, Placement, Product
from c7xsim.results.system import HeapUse

_SHARED_HEAP = "ddr_shared"


def heap_use(product: Product, placement: Placement) -> tuple[HeapUse, ...]:
    """Each core's heaps, and then the region that the whole chip shares."""
    uses = []
    for core in range(product.device.core.count):
        uses += core_heap_use(list(product.on_core(core, placement).values()), core)
    return (*uses, *_use(product.members, [_SHARED_HEAP], None))


def core_heap_use(members: Sequence[Member], core: int) -> list[HeapUse]:
    """The heaps of a core that has these networks."""
    if not members:
        return []
    memories = members[0].compiled.result.memory or {}
    return _use(members, [name for name in memories if name.startswith("ddr") and name != _SHARED_HEAP], core)


def _use(members: Sequence[Member], heaps: Iterable[str], core: int | None) -> list[HeapUse]:
    """Networks on one core are assumed to reuse its scratch heaps; everything else adds up."""
    memories = [member.compiled.result.memory for member in members if member.compiled.result.memory]
    if not memories:
        return []
    uses = []
    for heap in heaps:
        sizes = [memory[heap].used for memory in memories]
        used = max(sizes) if "scratch" in heap else sum(sizes)
        uses.append(HeapUse(heap, core, used, memories[0][heap].capacity))
    return uses
