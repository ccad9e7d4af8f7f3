"""The reports, in a real browser."""

import shutil

import pytest

import c7xsim
from helpers import EXAMPLES, node, onnx_model, saved

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

PAGES = {
    "run": lambda: c7xsim.simulate("resnet18", deny="MaxPool"),
    "check": lambda: c7xsim.check(EXAMPLES / "yolov5_pooling/import_reported.txt", sdk="8.2"),
    "sweep": lambda: c7xsim.sweep("yolox_s_lite", "320x320,333x333,640x640"),
    "curves": lambda: c7xsim.whatif("resnet18", {"bits": [8, 16]}, sensitivity=True, fps=300),
    "heat map": lambda: c7xsim.whatif("resnet18", {"batch": range(1, 7), "ddr.mts": range(1000, 7000, 1000)}),
    "advise": lambda: c7xsim.advise("resnet18", bits=16),
    "system": lambda: c7xsim.system(EXAMPLES / "workload.yaml"),
    "compare": lambda: c7xsim.compare(EXAMPLES / "multi_output/import.txt", EXAMPLES / "trace/board_trace.txt"),
    "validate": lambda: c7xsim.validate(EXAMPLES / "my_timings.csv"),
}


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def show(browser, tmp_path):
    problems, page = [], browser.new_page()
    page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: None if request.url.endswith("report.html") else problems.append(request.url))

    def open_page(answer, width=1280):
        answer.save(tmp_path)
        page.set_viewport_size({"width": width, "height": 900})
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_page
    page.close()
    assert not problems


@pytest.mark.parametrize("name", PAGES)
def test_every_plot_draws_and_the_page_fits_a_phone(show, name):
    page = show(PAGES[name](), width=390)
    assert page.locator(".plot:has(.main-svg .trace, .main-svg .hm)").count() == page.locator(".plot").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_table_sorts_and_filters_and_a_layer_can_be_chosen_anywhere(show):
    result = c7xsim.simulate("resnet18")
    page, slowest = show(result), max(result.layers, key=lambda layer: layer.cycles)
    visible = page.locator("table.layers tbody tr:visible")
    page.get_by_role("button", name="Time us").click()
    visible.first.click()
    assert slowest.name in page.inner_text("#detail h2") and f"{slowest.cycles:,}" in page.inner_text("#detail dl")
    page.get_by_label("Filter Layers").fill("eltwise")
    assert visible.count() == 8
    page.keyboard.press("Escape")
    assert page.is_hidden("#detail")
    for plot, mark in (("layers", ".bars .point"), ("graph", ".scatterlayer .point")):
        page.locator(f"#plot-{plot} {mark}").nth(1).click(force=True)
        page.wait_for_selector("#detail:visible")
        assert "Source nodes" in page.inner_text("#detail dl")
        page.get_by_label("Close").click()


def test_markup_in_a_name_stays_text(show, tmp_path):
    name = "</script><img/src=x/id=injected><b>bold</b>"
    page = show(c7xsim.simulate(saved(tmp_path, onnx_model([node("Erf", "x", name)], {"x": (1, 3, 8, 8)}, [name]))))
    page.locator("#plot-layers .bars .point").first.click(force=True)
    assert name in page.inner_text("#detail h2") and name in page.text_content("#plot-layers .hoverlayer")
    assert page.locator("img, main b").count() == 0
