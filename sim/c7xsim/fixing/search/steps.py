"""The three kinds of change that the search makes. Each can be made again on another network, or found not to apply."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from c7xsim import pipeline
from c7xsim.graph.ir import Model
from c7xsim.graph.topology import tensor_named
from c7xsim.request import Request
from c7xsim.results.fix import Change, ChangeKind
from c7xsim.targets.options import Options
from c7xsim.transforms.applying import apply_sites
from c7xsim.transforms.rewrite import Context, Rewrite, Site

if TYPE_CHECKING:
    from c7xsim.fixing.search.candidate import SearchCandidate

SiteGroup = frozenset[str]  # the names of sites that are tried together


class Outcome(Struct, frozen=True):
    """The request and the change that a step made."""

    request: Request
    change: Change
    sources: dict[str, tuple[str, ...]]  # for each new node, the nodes that it stands for


class Setting(Struct, frozen=True):
    """A step that sets a compile option."""

    kind: ChangeKind
    description: str
    options: Options

    def applied_to(self, candidate: "SearchCandidate") -> Outcome | None:
        return Outcome(candidate.request.changed(self.options), self.kind.change(self.description), {})


class KeepOnArm(Struct, frozen=True):
    """A step that puts nodes on the deny list, or takes them off the allow list."""

    kind: ChangeKind
    description: str
    nodes: tuple[str, ...]

    def applied_to(self, candidate: "SearchCandidate") -> Outcome | None:
        request = candidate.request
        model, options = request.network.model, request.options
        present = {name for node in model.nodes for name in node.sources}
        nodes = tuple(name for name in self.nodes if name in present)
        if not nodes:
            return None
        if options.allow:
            tensors = tensor_named(model)
            kept = {tensors.get(name) for name in nodes}
            lists = Options(allow=tuple(name for name in options.allow if tensors.get(name) not in kept))
        else:
            lists = Options(deny=tuple(dict.fromkeys((*(options.deny or ()), *nodes))))
        return Outcome(request.changed(lists), self.kind.change(self.description, nodes), {})


class Rewriting(Struct, frozen=True):
    """A step that applies a rewrite at some of its sites."""

    rewrite: Rewrite
    groups: tuple[SiteGroup, ...]
    is_required: bool = False  # a field report calls for it, so it stays even if the simulation shows no gain

    def sites_in(self, candidate: "SearchCandidate") -> list[Site]:
        """Return those of the step's sites that the candidate has."""
        wanted = frozenset().union(*self.groups)
        return [site for site in candidate.sites_of(self.rewrite) if site.name in wanted] if wanted else []

    def applied_to(self, candidate: "SearchCandidate") -> Outcome | None:
        request = candidate.request
        sites = self.sites_in(candidate)
        if not sites:
            return None
        rewritten = apply_sites(candidate.context, sites)
        if _loses_a_16_bit_layer(request, rewritten.model):
            return None
        sources = {}
        for node in rewritten.model.nodes:
            if node.sources and node.sources != (node.name,):
                sources[node.name] = node.sources + node.absorbed
        model = _as_if_read(rewritten.model, sources)
        options = request.options
        lists = Options(
            deny=_with_replacements(options.deny, sources), allow=_with_replacements(options.allow, sources)
        )
        change = Change(self.rewrite.id, rewritten.nodes, self.rewrite.description, self.rewrite.keeps_result)
        return Outcome(request.with_model(model).changed(lists), change, sources)


Step = Setting | KeepOnArm | Rewriting


def context_of(request: Request) -> Context:
    """Return what a rewrite needs to know of a request."""
    target = request.target
    return Context(request.network.model, pipeline.resize(request), target.sdk, target.panel_channels)


def tensors_at_16_bits(model: Model, options: Options) -> set[str]:
    """Return the model's tensors that the config's 16-bit lists name."""
    names = (*(options.features_16bit or ()), *(options.weights_16bit or ()))
    if not names:
        return set()
    tensors = tensor_named(model)
    return {tensors[name] for name in names if name in tensors}


def _loses_a_16_bit_layer(request: Request, model: Model) -> bool:
    before = tensors_at_16_bits(request.network.model, request.options)
    return len(tensors_at_16_bits(model, request.options)) < len(before)


def _as_if_read(model: Model, new_nodes: Iterable[str]) -> Model:
    """Let each new node stand for itself, as it will in the written file, where deny lists must name it."""
    nodes = [
        replace(node, sources=(node.name,), absorbed=()) if node.name in new_nodes else node for node in model.nodes
    ]
    return replace(model, nodes=tuple(nodes))


def _with_replacements(names: tuple[str, ...] | None, sources: dict[str, tuple[str, ...]]) -> tuple[str, ...] | None:
    """Extend a list of nodes with the new nodes that replace any of them."""
    if not names:
        return None
    replacements = [name for name, replaced in sources.items() if not set(replaced).isdisjoint(names)]
    return tuple(dict.fromkeys((*names, *replacements)))
