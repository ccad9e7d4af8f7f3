"""A quick bound on how long a network waits for a core that it shares."""

from collections.abc import Sequence

from c7xsim.products.product import Member, Product


def kept_waiting(members: Sequence[Member], product: Product, slowdown: float = 1) -> int:
    """How many of one core's networks could lose a frame, should their calls meet at the worst moment."""
    count = 0
    for member in members:
        # Its call then ends after one of every network that it does not outrank.
        rivals = [other for other in members if other.stream.priority >= member.stream.priority]
        worst_s = slowdown * sum(other.compiled.core_cycles for other in rivals) / product.cycles_a_second
        if worst_s > (member.stream.queue + 1) / member.calls_a_second:
            count += 1
    return count
