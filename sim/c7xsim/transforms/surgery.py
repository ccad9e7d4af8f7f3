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

_FORMER_NAMES = {
    "convert_concat_axis_width_to_channel": "convert_concat_unsupported_axis_to_channel",
    "convert_gather_with_single_index_to_slice": "convert_gather_scalar_to_1d",
    "convert_nonsingular_strided_slice_to_gather": "convert_non_singular_strided_slice_to_gather",
    "convert_softmax_axis_channel_to_width": "convert_softmax_unsupported_axis_to_width",
    "change_argmax_keepdims_to_1": "convert_unsupported_argmax_to_supported",
}
# The first tag of edgeai-tidl-tools that lists each default rule. The others came after 11.0; 11.1 is assumed.
_LATER_RELEASE = "11.1"
_FIRST_RELEASES = {
    "convert_maxpool_to_cascaded_maxpool": "9.2",
    "convert_large_global_avg_pooling_to_matmul": "9.2",
    "convert_concat_unsupported_axis_to_channel": "9.2",
    "convert_gather_scalar_to_1d": "9.2",
    "convert_softmax_unsupported_axis_to_width": "9.2",
    "convert_conv_large_pad_to_smaller_kernel": "9.2",
    "expand_slice_across_multiple_axis": "10.0",
    "convert_conv_7x7_stride4_to_stride1": "10.1",
    "convert_neg_to_mul": "10.1",
    "convert_unsupported_argmax_to_supported": "10.1",
    "remove_where_layer": "11.0",
    "optimize_reshp_tr_reshp": "11.0",
    "convert_tanhgelu_to_erfgelu": "11.0",
}


class Surgery(Struct, frozen=True, eq=False):
    """The network as TI's compiler gets it."""

    model: Model
    graph: Graph
    findings: tuple[Finding, ...]


def after_surgery(context: Context, rule_names: Collection[str] | None = None) -> Surgery:
    """Apply the rewrites that stand for these rules of TI's optimizer, and for the release's default rules.

    A name after a minus sign turns that rule off.
    Like TI's rules, the rewrites are applied wherever they match, whether or not that helps.
    """
    if context.model.format != "onnx":
        return Surgery(context.model, context.graph, ())
    wanted = _switches(rule_names or ())
    known = set()
    applied: dict[str, None] = {}
    touched: dict[str, None] = {}
    for rewrite in REWRITES:
        for rule in rewrite.ti_rules:
            known.add(rule.name)
            is_on = wanted.get(rule.name, _is_default(rule, context))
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
    unknown = [name for name, is_on in wanted.items() if is_on and name not in known]
    if unknown:
        findings.append(SURGERY_RULE_UNKNOWN.raised(rules=listed(unknown)))
    return Surgery(context.model, context.graph, tuple(findings))


def _switches(rule_names: Collection[str]) -> dict[str, bool]:
    """Return whether each named rule is on, by its present name."""
    switches = {}
    for entry in rule_names:
        name = entry.removeprefix("-")
        switches[_FORMER_NAMES.get(name, name)] = name == entry
    return switches


def _is_default(rule: TiRule, context: Context) -> bool:
    return rule.on_by_default and context.release.includes(_FIRST_RELEASES.get(rule.name, _LATER_RELEASE))


def _sites_of(context: Context, rewrite: Rewrite, rule: TiRule) -> list[Site]:
    nodes = {node.name: node for node in context.graph.nodes}
    sites = []
    for site in rewrite.sites(context):
        if site.name not in nodes or rule.applies_to(context.graph, nodes[site.name]):
            sites.append(site)
    return sites
