"""The reports, in a real browser. Tests share tabs, since a new one compiles Plotly again, and most share one page."""

import shutil
from contextlib import contextmanager

import pytest

import c7xsim
from c7xsim.report.presenter import Presenter
from helpers import EXAMPLES, node, onnx_model, saved

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1400, "height": 1000}}
TIME_PLOTS = ("timeline", "l3", "bandwidth")
ORDER_PLOTS = ("layers", "graph")
IS_ON_TOP = """each => {
  const box = each.getBoundingClientRect();
  return each.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


@pytest.fixture(scope="module")
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def phone(browser):
    return browser.new_page(**PHONE)


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    """Opens a result's page in a tab. It must raise no error and fetch nothing."""

    @contextmanager
    def open_page(answer, page):
        folder = tmp_path_factory.mktemp("page")
        answer.save(folder)
        address = (folder / "report.html").as_uri()
        problems, requests = [], set()
        page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("request", lambda request: requests.add(request.url))
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        yield page
        assert not problems
        assert requests == {address}

    return open_page


@pytest.fixture(scope="module")
def resnet():
    return c7xsim.simulate("resnet18", device="am62a", bits=16)


@pytest.fixture(scope="module")
def resnet_page(browser, opened, resnet):
    with opened(resnet, browser.new_page(**DESKTOP, permissions=["clipboard-read", "clipboard-write"])) as page:
        yield page


@pytest.fixture
def page(resnet_page):
    """The shared page, with nothing chosen or zoomed."""
    resnet_page.keyboard.press("Escape")
    resnet_page.get_by_role("button", name="Show all").click()
    return resnet_page


def layout(page, plot):
    return page.evaluate("name => document.getElementById(`plot-${name}`).layout", plot)


def x_range(page, plot):
    return layout(page, plot)["xaxis"]["range"]


def drag_across(page, plot, start_share, end_share):
    area = page.locator(f"#plot-{plot} .nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + start_share * box["width"], middle)
    page.mouse.down()
    page.mouse.move(box["x"] + end_share * box["width"], middle, steps=3)
    page.mouse.up()


def swipe_across(page, plot):
    box = page.locator(f"#plot-{plot} .nsewdrag").bounding_box()
    screen = page.context.new_cdp_session(page)
    for kind, share in (("touchStart", 0.3), ("touchMove", 0.5), ("touchMove", 0.7)):
        finger = {"x": box["x"] + share * box["width"], "y": box["y"] + box["height"] / 2}
        screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    screen.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def brightness(page, selector, style):
    colour = page.locator(selector).first.evaluate(f"each => getComputedStyle(each).{style}")
    return int(colour.removeprefix("rgb(").split(",")[0])


def shown_layer_numbers(page):
    return [int(number) for number in page.locator("#layers tbody tr:visible td:first-child").all_text_contents()]


def test_a_chosen_layer_is_marked_and_brought_into_view_in_every_plot(page, resnet):
    drag_across(page, "timeline", 0.02, 0.1)
    index = len(resnet.layers) - 6
    layer = resnet.layers[index]
    page.locator("#layers tbody tr", has_text=layer.name).first.click()

    assert layer.name in page.inner_text("#detail h2")
    assert f"{layer.cycles:,}" in page.inner_text("#detail")
    assert page.inner_text("#detail .why") == layer.why
    for plot in TIME_PLOTS:
        band = layout(page, plot)["shapes"][0]
        left, right = x_range(page, plot)
        assert band["x1"] - band["x0"] == pytest.approx(layer.time_ms, abs=1e-4)
        assert left <= band["x0"] < band["x1"] <= right
    for plot in ORDER_PLOTS:
        left, right = x_range(page, plot)
        assert layout(page, plot)["shapes"][0]["x0"] == index - 0.5
        assert 0 < left < index < right
    assert len(layout(page, "l3")["shapes"]) > 1, "its buffers are outlined"
    assert [shape["type"] for shape in layout(page, "roofline")["shapes"]] == ["path"]
    report = page.locator(".cards").bounding_box()
    assert page.locator("#detail").bounding_box()["x"] >= report["x"] + report["width"]

    page.keyboard.press("Escape")
    assert page.is_hidden("#detail")
    assert not layout(page, "graph").get("shapes")


def test_plots_zoom_together_and_a_double_click_only_zooms_out(page, resnet):
    whole = [0, pytest.approx(resnet.latency_ms.invoke, rel=1e-4)]
    drag_across(page, "l3", 0.4, 0.6)
    left, right = x_range(page, "timeline")
    assert (left, right) == pytest.approx((0.4 * resnet.latency_ms.invoke, 0.6 * resnet.latency_ms.invoke), rel=0.02)
    assert x_range(page, "bandwidth") == x_range(page, "l3") == [left, right]
    first, last = x_range(page, "graph")
    assert 0 < first < last < len(resnet.layers) - 1

    page.locator("#plot-layers .nsewdrag").dblclick(force=True)
    page.wait_for_timeout(600)  # longer than a single click waits
    assert x_range(page, "timeline") == whole
    assert page.is_hidden("#detail")

    drag_across(page, "graph", 0.5, 0.7)
    assert x_range(page, "timeline")[0] > 0
    page.locator("#plot-layers .nsewdrag").click(force=True)
    page.wait_for_selector("#detail:visible")


def test_the_table_filters_by_column_and_sorts(page, resnet):
    times_us = [round(layer.time_ms * 1e3, 1) for layer in resnet.layers]
    slowest_first = sorted(range(len(times_us)), key=lambda index: -times_us[index])
    compute_bound = [index for index in slowest_first if resnet.layers[index].bound == "compute"]
    limit_us = times_us[compute_bound[len(compute_bound) // 2]]
    wanted = [index for index in compute_bound if times_us[index] > limit_us]
    assert 0 < len(wanted) < len(compute_bound) < len(slowest_first)

    page.locator("#layers").get_by_role("button", name="Time").click()
    page.get_by_label("Filter by Bound").select_option("compute")
    assert shown_layer_numbers(page) == compute_bound
    page.get_by_label("Filter by Time").fill(f">{limit_us}")
    assert shown_layer_numbers(page) == wanted
    assert f"{sum(resnet.layers[index].time_ms for index in wanted):.2f} ms" in page.inner_text("#layers .count")

    page.get_by_label("Filter by Bound").select_option("")
    page.get_by_label("Filter by Time").fill("")
    assert shown_layer_numbers(page) == slowest_first


def test_a_fused_node_is_found_by_its_source_name(page, resnet):
    layer = next(layer for layer in reversed(resnet.layers) if len(layer.nodes) > 1)
    fused = next(name for name in layer.nodes if name != layer.name)
    page.get_by_label("Find a layer").fill(fused)
    page.keyboard.press("Enter")
    assert layer.name in page.inner_text("#detail h2")


def test_the_top_accounts_for_the_whole_call_and_offers_a_command_to_copy(page, resnet):
    readings_ms = [float(words.split()[0]) for words in page.locator("#breakdown .reading").all_text_contents()]
    assert sum(readings_ms) == pytest.approx(resnet.latency_ms.invoke, rel=0.005)
    page.locator("#suggestions li", has_text="8 bits").get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()") == "c7xsim run resnet18 --device am62a --bits 8"


def test_the_theme_follows_the_system_and_reaches_the_plots(page):
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("[data-theme=dark]")
    assert (
        brightness(page, ".card", "backgroundColor") < 60 < 200 < brightness(page, "#plot-timeline .xtick text", "fill")
    )
    page.get_by_label("Switch between light and dark").click()
    assert (
        brightness(page, "#plot-timeline .xtick text", "fill") < 60 < 200 < brightness(page, ".card", "backgroundColor")
    )


def test_a_failing_model_ties_every_node_of_a_finding_to_the_graph_on_a_phone(opened, phone):
    result = c7xsim.check(EXAMPLES / "yolov5_pooling/import_reported.txt", sdk="8.2")
    number, finding = max(enumerate(result.findings), key=lambda entry: len(entry[1].nodes))
    with opened(result, phone) as page:
        card = page.locator(f"#finding-{number}")
        card.locator(".more summary").tap()
        card.get_by_role("button", name=finding.nodes[-1], exact=True).tap()
        assert finding.message in page.inner_text("#detail")
        graph = page.locator("#plot-graph").bounding_box()
        assert 0 <= graph["y"] < graph["y"] + graph["height"] <= page.locator("#detail").bounding_box()["y"] < 800
        assert "error" in page.locator("#plot-graph .legendtext").all_text_contents()

        zoomed = x_range(page, "graph")
        page.get_by_label("Close").tap()
        page.locator("#plot-graph .nsewdrag").tap(force=True)
        page.wait_for_selector("#detail:visible")
        swipe_across(page, "graph")
        assert x_range(page, "graph") == zoomed, "neither a tap nor a swipe zooms"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_zoom_buttons_stay_in_reach_on_a_phone(opened, phone, resnet):
    with opened(resnet, phone) as page:
        page.locator("#plot-graph .nsewdrag").tap(force=True)
        page.wait_for_selector("#detail:visible")
        page.locator("#detail .tools").evaluate("each => each.scrollIntoView()")
        assert page.get_by_label("Zoom in").evaluate(IS_ON_TOP)


def test_a_long_table_starts_with_its_answer_in_sight(opened, phone, sample):
    study = sample("whatif, heat map")
    assert Presenter(study).view().tables[0].chosen_rows[0] > 25
    with opened(study, phone) as page:
        frame = page.locator(".scroll").first.bounding_box()
        assert frame["y"] < page.locator("tr.answer").first.bounding_box()["y"] < frame["y"] + frame["height"]
        assert len(layout(page, "grid")["shapes"]) == 1


def test_plots_follow_a_phone_that_is_turned(opened, phone, sample):
    with opened(sample("sweep"), phone) as page:
        upright_height = layout(page, "latency")["height"]
        page.set_viewport_size({"width": 800, "height": 390})
        page.wait_for_function("height => document.querySelector('.plot').clientHeight < height", arg=upright_height)
        assert layout(page, "latency")["width"] > 700
        page.set_viewport_size(PHONE["viewport"])


def test_the_layer_table_is_one_tab_stop_and_its_focus_stays_in_sight(page):
    assert page.locator("#layers tbody tr[tabindex='0']").count() == 1
    page.locator("#layers tbody tr[tabindex='0']").focus()
    page.keyboard.press("End")
    numbers = shown_layer_numbers(page)
    for _ in numbers[2:]:
        page.keyboard.press("ArrowUp")
        assert page.locator("#layers tr:focus td").first.evaluate(IS_ON_TOP)
    page.keyboard.press("Enter")
    assert page.inner_text("#detail h2").startswith(f"#{numbers[1]} ")


def test_why_is_in_sight_without_scrolling(page):
    frame = page.locator("#layers .scroll").bounding_box()
    why = page.locator("#layers th", has_text="Why").bounding_box()
    assert why["x"] + why["width"] <= frame["x"] + frame["width"]


def test_zooming_in_keeps_the_chosen_layer(page):
    page.evaluate("location.hash = 'layer=2'")
    page.wait_for_selector("#detail:visible")
    for _ in range(4):
        page.get_by_label("Zoom in").click()
        left, right = x_range(page, "graph")
        assert left < 2 < right


def test_the_hand_over_can_be_zoomed_to_and_chooses_no_layer(page, resnet):
    drag_across(page, "layers", 0.975, 0.999)
    assert x_range(page, "layers")[0] > len(resnet.layers) - 0.5
    left, right = x_range(page, "timeline")
    assert 0 < left < right <= resnet.latency_ms.invoke
    page.locator("#plot-layers .nsewdrag").click(force=True)
    page.wait_for_timeout(600)  # longer than a single click waits
    assert page.is_hidden("#detail")


def test_a_dark_page_prints_whole_and_dark_on_white(page):
    if page.get_attribute("html", "data-theme") != "dark":
        page.get_by_label("Switch between light and dark").click()
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert brightness(page, "#plot-timeline .xtick text", "fill") < 60
    assert page.locator("#layers .scroll").evaluate("each => each.scrollHeight <= each.clientHeight")
    assert page.locator(".meter span").first.evaluate("each => getComputedStyle(each).printColorAdjust") == "exact"
    assert page.locator("details:not([open])").count() == 0
    assert page.locator("#plot-timeline .main-svg").first.bounding_box()["width"] < 700

    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert brightness(page, "#plot-timeline .xtick text", "fill") > 200
    assert page.locator("#plot-timeline .main-svg").first.bounding_box()["width"] > 900
    page.get_by_label("Switch between light and dark").click()


def test_every_plot_draws_and_the_page_fits_a_phone(opened, phone, answer):
    with opened(answer, phone) as page:
        drawn = page.locator(".plot:has(.main-svg .trace, .main-svg .hm)")
        assert drawn.count() == len(list(Presenter(answer).plots()))
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        for area in page.locator(".plot .nsewdrag").all():
            assert area.bounding_box()["width"] > 180, "Labels leave room for the data."
            assert area.bounding_box()["height"] < 1000, "It fits a sheet of paper."


def test_markup_in_a_name_stays_text(opened, phone, tmp_path):
    name = "</script><img/src=x/id=injected><b>bold</b>"
    model = saved(tmp_path, onnx_model([node("Erf", "x", name)], {"x": (1, 3, 8, 8)}, [name]))
    with opened(c7xsim.simulate(model), phone) as page:
        page.locator("#plot-layers .bars .point").first.click(force=True)
        page.wait_for_selector("#detail:visible")
        assert name in page.inner_text("#detail h2")
        assert name in page.text_content("#plot-layers .hoverlayer")
        assert page.locator("img, main b").count() == 0
