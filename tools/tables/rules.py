"""What each release accepts, and what users have seen go wrong."""

from c7xsim.compiler.rules import RULES, operators
from c7xsim.compiler.rules.rule import EVERY_OPERATOR, TABLES, Limit, Rule, releases_in
from c7xsim.diagnostics.field_reports import REPORTS, FieldReport
from c7xsim.targets.behaviour import loads_opset, newest_ir_version, newest_opset
from c7xsim.targets.releases import RELEASES, parse_sdk
from tables.markdown import table

_FORMAT_NAMES = {"onnx": "ONNX", "tflite": "TFLite", "caffe": "Caffe"}


def onnx_operators() -> str:
    return _listing(operators.FIRST_LISTED)


def tflite_operators() -> str:
    return _listing(operators.FIRST_LISTED_IN_TFLITE)


def limits() -> str:
    sources = [TABLES]
    rows: list[tuple[object, ...]] = []
    for rule in RULES:
        for limit in rule.limits:
            if limit.until:  # the tables of operators show these
                continue
            if limit.source not in sources:
                sources.append(limit.source)
            sentence = limit.sentence
            if limit.source != TABLES:
                sentence += f" [{sources.index(limit.source) + 1}]"
            rows.append((f"`{rule.id}`", _operators(rule, limit), _where(limit), _outcome(limit), sentence))
    notes = "".join(f"{number}. {source}\n" for number, source in enumerate(sources, 1))
    return table("Id|Operators|Releases|Outcome|Limit", rows) + "\n" + notes


def onnx_versions() -> str:
    alike: dict[tuple[int, int, int], list[str]] = {}
    for sdk in (*RELEASES[:-1], parse_sdk("11.2.0"), parse_sdk("11.2.1")):
        loading = newest_opset(sdk)
        while loads_opset(sdk, loading + 1):
            loading += 1
        alike.setdefault((newest_opset(sdk), loading + 1, newest_ir_version(sdk)), []).append(sdk.with_patch)
    rows: list[tuple[object, ...]] = [(", ".join(releases), *versions) for versions, releases in alike.items()]
    return table("Releases|Newest opset listed|At risk from opset|Newest IR version", rows)


def field_reports() -> str:
    rows: list[tuple[object, ...]] = []
    for report in REPORTS:
        seen_on = f"{report.chips} {report.release}"
        rows.append((f"`{report.id}`", seen_on, _raises(report), report.what_happened, report.source))
    return table("Id|Seen on|Raises|What happened|Source", rows)


def _listing(first_listed: dict[str, str]) -> str:
    return table("From|Operators", [(release, ", ".join(names.split())) for release, names in first_listed.items()])


def _operators(rule: Rule, limit: Limit) -> str:
    text = ", ".join(rule.ops_of(limit)).replace(EVERY_OPERATOR, "any")
    if len(limit.formats) < len(_FORMAT_NAMES):
        text += f" ({', '.join(_FORMAT_NAMES[name] for name in limit.formats)})"
    return text


def _spans(releases: str) -> str:
    texts = []
    for span in releases.split():
        within = releases_in(span)
        texts.append(f"{within[0]}\N{EN DASH}{within[-1]}" if len(within) > 1 else str(within[0]))
    return ", ".join(texts)


def _where(limit: Limit) -> str:
    parts = [_spans(limit.releases)]
    if limit.has:
        parts.append(f"with `{limit.has}`")
    if limit.lacks:
        parts.append(f"without `{limit.lacks}`")
    return ", ".join(parts)


def _outcome(limit: Limit) -> str:
    outcome = type(limit).__name__.lower()
    return f"{outcome} (inferred)" if limit.inferred else outcome


def _raises(report: FieldReport) -> str:
    parts = ["risk" if report.risk else "note"]
    if report.also_risks:
        parts.append(f"on {_spans(report.also_risks)} too")
    if report.noted_on:
        parts.append(f"a note on the rest of {_spans(report.noted_on)}")
    if report.ran_on:
        parts.append(f"worked on {report.ran_on}")
    return "; ".join(parts)
