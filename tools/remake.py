"""Remake everything that is generated: the tables in docs/, the README's output, and reports/.

With pages as arguments, only those are remade. With --check, nothing is written, and the exit status says whether a
page is out of date or has a link that leads nowhere. The picture needs Chromium on PATH, and is left alone without it.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import c7xsim

ROOT = Path(__file__).resolve().parents[1]
DETECTOR = "measurements/networks/yolox_s_lite.txt"
EXAMPLES = {
    "run.txt": f"run {DETECTOR}",
    "check.txt": "check examples/yolov5_pooling/import_reported.txt --sdk 8.2",
    "sweep.txt": f"sweep {DETECTOR} --device am62a --sizes 320x320,416x416,640x640,736x1280",
    "advise.txt": f"advise {DETECTOR} --device am67a",
    "fix.txt": "fix examples/yolov5_pooling/yolov5s_9class.onnx",
    "diff.txt": f"diff measurements/networks/yolox_s_lite_1class.txt {DETECTOR}",
    "system.txt": "system examples/workload.yaml",
    "choose.txt": "choose examples/workload.yaml",
    "validate.txt": "validate measurements/latency.csv --networks measurements/networks",
    "resnet18.json": "run resnet18 --json",
}


def output_of(arguments: str) -> str:
    command = [sys.executable, "-m", "c7xsim", *arguments.split()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env={**os.environ, "COLUMNS": "80"})
    if done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def filled(text: str) -> str:
    """A block is `<!-- table MODULE.FUNCTION -->` or `<!-- output LINES ARGUMENTS -->`, up to `<!-- end -->`."""

    def fill(match: re.Match[str]) -> str:
        if match[2] == "table":
            module, function = match[3].split(".")
            return match[1] + getattr(import_module(f"tables.{module}"), function)() + match[4]
        count, arguments = match[3].split(maxsplit=1)
        lines = output_of(arguments).splitlines()
        end = int(count)
        while end < len(lines) and lines[end].startswith("   "):  # the rest of a wrapped sentence
            end += 1
        shown = "\n".join(lines[:end]).rstrip() + "\n..." * (len(lines) > end)
        return f"{match[1]}```console\n$ c7xsim {arguments}\n{shown}\n```\n{match[4]}"

    return re.sub(r"(<!-- (table|output) ([^\n]*) -->\n).*?(<!-- end -->)", fill, text, flags=re.DOTALL)


def pages() -> list[Path]:
    return [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def take_picture(chromium: str) -> None:
    from playwright.sync_api import sync_playwright

    # The page quotes the model's path, which must be the relative one.
    with chdir(ROOT), tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        c7xsim.simulate(DETECTOR, device="am68a").save(folder)
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        page = browser.new_page(viewport={"width": 1400, "height": 1380})
        page.goto(Path(folder, "report.html").as_uri())
        page.wait_for_selector("body[data-ready]")
        page.screenshot(path=ROOT / "reports/report.png")


def faults_of(page: Path) -> list[str]:
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\(([^)#:]+)[)#]", text)
    faults = [f"{page.name}: {link} does not exist" for link in links if not (page.parent / link).exists()]
    if filled(text) != text:
        faults.append(f"{page.name} is out of date; run: python tools/remake.py")
    return faults


def main(arguments: list[str]) -> None:
    if arguments == ["--check"]:
        sys.exit("\n".join(fault for page in pages() for fault in faults_of(page)) or 0)
    for page in [Path(name) for name in arguments] or pages():
        page.write_text(filled(page.read_text(encoding="utf-8")), encoding="utf-8")
    if arguments:
        return
    for name, command in EXAMPLES.items():
        (ROOT / "reports" / name).write_text(output_of(command), encoding="utf-8")
    if chromium := shutil.which("chromium"):
        take_picture(chromium)


if __name__ == "__main__":
    main(sys.argv[1:])
