"""Remake everything that is generated: the tables in docs/, the README's output, and reports/.

The picture needs Chromium on PATH, and is left alone without it.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import c7xsim
from c7xsim.analysis.calibration.priors import GENERATIONS, PRIORS
from c7xsim.analysis.checks.field_reports import REPORTS
from c7xsim.compiler.rules import RULES
from c7xsim.compiler.rules.operators import FIRST_LISTED, PATCH_11_2_1
from c7xsim.device.files import fitted_constants
from c7xsim.device.schema import SPECS

ROOT = Path(__file__).resolve().parents[1]
DETECTOR = "measurements/networks/yolox_s_lite.txt"
EXAMPLES = {
    "run.txt": f"run {DETECTOR}",
    "check.txt": "check examples/yolov5_pooling/import_reported.txt --sdk 8.2",
    "sweep.txt": f"sweep {DETECTOR} --device am62a --sizes 320x320,416x416,640x640,736x1280",
    "advise.txt": f"advise {DETECTOR} --device am67a",
    "system.txt": "system examples/workload.yaml",
    "validate.txt": "validate measurements/latency.csv --networks measurements/networks",
    "resnet18.json": "run resnet18 --json",
}


def output_of(arguments: str) -> str:
    command = [sys.executable, "-m", "c7xsim", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env={**os.environ, "COLUMNS": "80"})
    if done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def table(headings: str, rows: list[tuple[object, ...]]) -> str:
    columns = headings.split("|")
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (columns, ["---"] * len(columns), *rows))


def operators() -> str:
    rows = [(release, ", ".join(ops.split())) for release, ops in (*FIRST_LISTED.items(), ("11.2.1", PATCH_11_2_1))]
    return table("From|Operators", rows)


def limits() -> str:
    sources = list(dict.fromkeys(rule.source for rule in RULES))
    rows = [
        (
            f"`{rule.id}`",
            "any" if rule.ops == "*" else ", ".join(rule.ops.split()),
            " to ".join(dict.fromkeys(map(str, rule.span))) + (f" on {', '.join(rule.chips)}" if rule.chips else ""),
            rule.support + " (inferred)" * rule.inferred,
            f"{rule.sentence} [{sources.index(rule.source) + 1}]",
        )
        for rule in RULES
        if not rule.sentence.startswith("This operator is first listed")
    ]
    notes = "".join(f"{number}. {source}\n" for number, source in enumerate(sources, 1))
    return table("Id|Operators|Releases|Outcome|Limit", rows) + "\n" + notes


def field_reports() -> str:
    rows = [
        (f"`{x.id}`", f"{x.chip} {x.release}", "risk" if x.risk else "note", x.what_happened, x.source) for x in REPORTS
    ]
    return table("Id|Seen on|Raises|What happened|Source", rows)


def constants() -> str:
    rows = []
    for prior in PRIORS:
        spec, value = (
            SPECS[f"timing.{prior.name}"],
            fitted_constants()[prior.generations[0]][f"timing.{prior.name}"].value,
        )
        cores = "all" if prior.generations == GENERATIONS else ", ".join(prior.generations)
        before = f"{prior.value:g} ({prior.low:g} to {prior.high:g}); {prior.basis}"
        rows.append((f"`{prior.name}`", spec.meaning, cores, f"{value:g} {spec.unit}", before))
    return table("Constant|Meaning|Cores|Fitted|Prior (bounds); basis", rows)


def device_keys() -> str:
    keys = ((key, spec) for key, spec in SPECS.items() if not key.startswith("timing."))
    return table("Key|Unit|Meaning", [(f"`{key}`", spec.unit, spec.meaning) for key, spec in keys])


TABLES = {function.__name__: function for function in (operators, limits, field_reports, constants, device_keys)}


def filled(text: str) -> str:
    """A block is `<!-- table NAME -->` or `<!-- output LINES ARGUMENTS -->`, up to `<!-- end -->`."""

    def fill(match: re.Match[str]) -> str:
        if match[2] == "table":
            return match[1] + TABLES[match[3]]() + match[4]
        count, arguments = match[3].split(maxsplit=1)
        lines = output_of(arguments).splitlines()
        shown = "\n".join(lines[: int(count)]).rstrip() + "\n..." * (len(lines) > int(count))
        return f"{match[1]}```console\n$ c7xsim {arguments}\n{shown}\n```\n{match[4]}"

    return re.sub(r"(<!-- (table|output) ([^\n]*) -->\n).*?(<!-- end -->)", fill, text, flags=re.DOTALL)


def pages() -> list[Path]:
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def take_picture(chromium: str) -> None:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        c7xsim.simulate(ROOT / DETECTOR, device="am68a").save(folder)
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 1240, "height": 1380})
        page.goto(Path(folder, "report.html").as_uri())
        page.screenshot(path=ROOT / "reports/report.png")


def main() -> None:
    for page in pages():
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    for name, arguments in EXAMPLES.items():
        (ROOT / "reports" / name).write_text(output_of(arguments), encoding="utf-8")
    if chromium := shutil.which("chromium"):
        take_picture(chromium)


if __name__ == "__main__":
    main()
