"""The budgets of the search: what it may change, and how much it may simulate."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from c7xsim.base.errors import InputError, Option, did_you_mean, quoted
from c7xsim.base.units import ceil_div
from c7xsim.fixing.search.candidate import SearchCandidate
from c7xsim.fixing.search.steps import Rewriting
from c7xsim.graph.ir import Model, Shape
from c7xsim.results.fix import ChangeKind
from c7xsim.targets.options import Options
from c7xsim.transforms.catalogue import REWRITES
from c7xsim.transforms.rewrite import Rewrite, Site

# These changes to the compile options can be allowed or forbidden by their ids, as rewrites can.
OPTION_CHANGES = frozenset(
    {
        ChangeKind.DECODING_ON_ARM,
        ChangeKind.RISK_ON_ARM,
        ChangeKind.SUBGRAPH_ON_ARM,
        ChangeKind.HIGH_RES,
        ChangeKind.DATA_CONVERT,
        ChangeKind.SUBGRAPH_NODES,
        ChangeKind.EQUALISE,
    }
)
_MANY_VIOLATIONS = 100  # nodes; with more, cures of cures take some ten seconds


class SearchBudget(Struct, frozen=True):
    """The limits of one search."""

    rewrites: tuple[Rewrite, ...] = ()
    option_changes: frozenset[ChangeKind] = frozenset()
    needs_weights: bool = True  # the model will be written, so a site whose weights are missing is of no use
    site_groups: int = 6  # for each rewrite; every group costs a simulation
    cure_depth: int = 2  # how many more cures may follow on the nodes that a cure makes
    simulates: bool = True  # otherwise candidates are only compiled, and cures are not compared
    spared_nodes: frozenset[str] = frozenset()  # these are bound for the Arm, so they need no cure

    def exact_only(self) -> "SearchBudget":
        """Return the budget without the rewrites that need retraining."""
        return replace(self, rewrites=tuple(rewrite for rewrite in self.rewrites if rewrite.keeps_result))

    def without(self, rewrite_id: str) -> "SearchBudget":
        """Return the budget without one rewrite."""
        return replace(self, rewrites=tuple(rewrite for rewrite in self.rewrites if rewrite.id != rewrite_id))

    def for_model(self, model: Model) -> "SearchBudget":
        """Leave only the options if the model is not ONNX, since no other format can be written."""
        return self if model.format == "onnx" else replace(self, rewrites=())

    def sites(self, candidate: SearchCandidate, rewrite: Rewrite) -> list[Site]:
        """Return the sites at which the rewrite may be made. Nodes on a deny list are left as they are."""
        sites = [site for site in candidate.sites_of(rewrite) if candidate.denied_nodes.isdisjoint(site.nodes)]
        return [site for site in sites if not (self.needs_weights and site.lacks_weights)]

    def rewriting(self, candidate: SearchCandidate, rewrite: Rewrite, sites: list[Site]) -> Rewriting:
        """Return the step that rewrites these sites, grouped by shape, since like sites gain or lose alike."""
        graph = candidate.context.graph
        shape_of = {node.name: graph.out_shape(node) for node in graph.nodes}
        by_shape: dict[tuple[Shape, ...], set[str]] = {}
        for site in sites:
            shapes = tuple(shape_of.get(name, ())[::-1] for name in site.nodes)  # so that the plane sorts first
            by_shape.setdefault(shapes, set()).add(site.name)
        alike = [by_shape[shapes] for shapes in sorted(by_shape)]
        step = max(1, ceil_div(len(alike), self.site_groups))
        groups = [frozenset().union(*alike[start : start + step]) for start in range(0, len(alike), step)]
        return Rewriting(rewrite, tuple(groups))


def fix_budget(retrain: bool, only: Sequence[str], skip: Sequence[str], given: Options) -> SearchBudget:
    """Return the budget of `fix`. `only` and `skip` hold ids of changes. Options that the user gave stay as given."""
    known = sorted([*(rewrite.id for rewrite in REWRITES), *(kind.value for kind in OPTION_CHANGES)])
    _check_ids(Option("only"), only, known)
    _check_ids(Option("skip"), skip, known)
    for rewrite in REWRITES:
        if rewrite.id in only and not (rewrite.keeps_result or retrain):
            raise InputError(
                Option("only"), f": {rewrite.id} changes the values, so it needs ", Option("retrain"), " too."
            )

    # Without its box decoding on the Arm, a detector would be of no use.
    allowed = {*(only or known), ChangeKind.DECODING_ON_ARM.value}.difference(skip)
    option_changes = {kind for kind in OPTION_CHANGES if kind.value in allowed}
    if given.high_res is not None:
        option_changes.discard(ChangeKind.HIGH_RES)
    if given.data_convert is not None:
        option_changes.discard(ChangeKind.DATA_CONVERT)
    budget = SearchBudget(tuple(rewrite for rewrite in REWRITES if rewrite.id in allowed), frozenset(option_changes))
    return budget if retrain else budget.exact_only()


def advice_budget(start: SearchCandidate) -> SearchBudget:
    """Return the budget of `advise`, which writes nothing and makes each rewrite at all of its sites or at none."""
    budget = SearchBudget(REWRITES, OPTION_CHANGES, needs_weights=False, site_groups=1)
    if start.violations.refused + start.violations.failing > _MANY_VIOLATIONS:
        return replace(budget, cure_depth=0)
    return budget


def hint_budget(spared_nodes: frozenset[str]) -> SearchBudget:
    """Return the budget of the hint that `run` gives, which may cost no simulation."""
    return SearchBudget(REWRITES, needs_weights=False, simulates=False, spared_nodes=spared_nodes).exact_only()


def _check_ids(option: Option, names: Sequence[str], known: list[str]) -> None:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" They are {', '.join(known)}."
            raise InputError(option, f": {quoted(name)} is none of the changes that fix makes.{hint}")
