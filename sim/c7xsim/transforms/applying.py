"""Apply the changes that rewrites have found to a model."""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.graph.ir import Model, NestedGraph, Node
from c7xsim.graph.topology import depth_first, needed_nodes
from c7xsim.transforms.rewrite import Context, Site


class Rewritten(Struct, frozen=True, eq=False):
    """A model with the same inputs and outputs as before, as if exported at the size that it was rewritten at."""

    model: Model
    sites: tuple[Site, ...]  # the sites that were applied

    @property
    def nodes(self) -> tuple[str, ...]:
        """Return the names of the file's nodes that were changed."""
        touched: dict[str, None] = {}
        for site in self.sites:
            touched.update(dict.fromkeys(site.nodes))
        return tuple(touched)


def apply_sites(context: Context, sites: Iterable[Site]) -> Rewritten:
    """Apply sites found in this context. A site is skipped if an earlier one replaces any of the same nodes."""
    return with_sites(context.pinned_model, sites)


def with_sites(model: Model, sites: Iterable[Site]) -> Rewritten:
    """Apply sites to the pinned model that they were found in, or to a part of it that holds their nodes."""
    applied = []
    replaced: set[str] = set()
    for site in sites:
        if replaced.isdisjoint(site.replaced):
            applied.append(site)
            replaced.update(site.replaced)

    model = _with_new_nodes(model, applied)
    for site in applied:
        if 0 < model.opset < site.least_opset:
            model = replace(model, opset=site.least_opset)
        if site.file_change:
            model = site.file_change(model)
    return Rewritten(model, tuple(applied))


def _with_new_nodes(model: Model, sites: list[Site]) -> Model:
    constants = dict(model.constants)
    aliases: dict[str, str] = {}
    site_replacing: dict[str, Site] = {}
    for site in sites:
        constants.update(site.constants)
        aliases.update(site.aliases)
        site_replacing.update(dict.fromkeys(site.replaced, site))

    nodes: list[Node] = []
    placed: set[Site] = set()
    for node in model.nodes:
        replacement = site_replacing.get(node.name)
        if replacement is None:
            nodes.append(node)
        elif replacement not in placed:
            nodes += replacement.added
            placed.add(replacement)

    kept = needed_nodes(_sorted(_without_aliases(model, nodes, aliases)), model.outputs)
    read = set(model.outputs)
    for node in kept:
        read.update(node.inputs)
    return replace(model, nodes=kept, constants={name: constants[name] for name in constants if name in read})


def _without_aliases(model: Model, nodes: list[Node], aliases: Mapping[str, str]) -> list[Node]:
    """Make each alias's readers read the original tensor. An Identity keeps any name that must stay."""
    if not aliases:
        return nodes
    must_stay = set(model.outputs)
    for node in nodes:
        if any(isinstance(value, NestedGraph) for value in node.attrs.values()):  # its body reads tensors by name
            must_stay.update(node.inputs)

    originals = {}
    copies = []
    for alias, original in aliases.items():
        while original in aliases:
            original = aliases[original]
        if alias in must_stay:
            copies.append(Node(f"{alias}/Identity", "Identity", (original,), (alias,)))
        else:
            originals[alias] = original

    rewired = []
    for node in nodes:
        inputs = tuple(originals.get(name, name) for name in node.inputs)
        rewired.append(node if inputs == node.inputs else replace(node, inputs=inputs))
    return rewired + copies


def _sorted(nodes: list[Node]) -> list[Node]:
    producers: dict[str, Node] = {}
    for node in nodes:
        producers.update(dict.fromkeys(filter(None, node.outputs), node))
    return depth_first(nodes, lambda node: [producers[name] for name in node.inputs if name in producers])
