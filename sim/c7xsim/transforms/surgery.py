"""Apply what TI's runner does to an ONNX model before it compiles it, under its option `model_surgery`."""

from collections.abc import Collection
from dataclasses import replace

from msgspec import Struct

from c7xsim.base.units import listed
from c7xsim.findings.configs import SURGERY_APPLIED, SURGERY_RULE_UNKNOWN
from c7xsim.findings.finding import Finding
from c7xsim.graph.infer import infer
from c7xsim.graph.ir import Graph, Model
from c7xsim.transforms.applying import apply_sites
from c7xsim.transforms.catalogue import REWRITES
from c7xsim.transforms.rewrite import Context, Rewrite, Site, TiRule


class Surgery(Struct, frozen=True, eq=False):
    """The network as TI's compiler gets it."""

    model: Model
    graph: Graph
    findings: tuple[Finding, ...]


def after_surgery(context: Context, rule_names: Collection[str] | None = None) -> Surgery:
    """Apply the rewrites that stand for these rules of TI's optimizer, or for those that are on by default.

    Like TI's rules, the rewrites are applied wherever they match, whether or not that helps.
    """
    if context.model.format != "onnx":
        return Surgery(context.model, context.graph, ())
    known = set()
    applied: dict[str, None] = {}
    touched: dict[str, None] = {}
    for rewrite in REWRITES:
        for rule in rewrite.ti_rules:
            known.add(rule.name)
            is_on = rule.on_by_default if rule_names is None else rule.name in rule_names
            sites = _sites_of(context, rewrite, rule) if is_on else []
            if sites:
                rewritten = apply_sites(context, sites)
                graph = infer(rewritten.model, context.input_shapes)
                context = replace(context, model=rewritten.model, graph=graph)
                applied[rule.name] = None
                touched.update(dict.fromkeys(rewritten.nodes))

    findings = []
    if applied:
        findings.append(SURGERY_APPLIED.raised(touched, rules=listed(list(applied))))
    unknown = [name for name in rule_names or () if name not in known]
    if unknown:
        findings.append(SURGERY_RULE_UNKNOWN.raised(rules=listed(unknown)))
    return Surgery(context.model, context.graph, tuple(findings))


def _sites_of(context: Context, rewrite: Rewrite, rule: TiRule) -> list[Site]:
    nodes = {node.name: node for node in context.graph.nodes}
    sites = []
    for site in rewrite.sites(context):
        if site.name not in nodes or rule.applies_to(context.graph, nodes[site.name]):
            sites.append(site)
    return sites
