"""The report in headless Chromium. Every test also fails on a console message, a dialog or a request."""

import os
import shutil
from xml.etree import ElementTree

import pytest
from report_cases import HOSTILE, add_analyses, edit_result, handmade, repaired, row

from pyinfer import Network, Rule
from pyinfer.model.findings import Claim, Conflict, RowScore
from pyinfer.report.page import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET, chromium_sandbox=not root)


@pytest.fixture
def visit(browser):
    complaints, pages = [], []

    def open_report(folder, width=1280, **context):
        address = write_report(folder).as_uri()
        pages.append(page := browser.new_page(viewport={"width": width, "height": 800}, **context))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or complaints.append(request.url))
        page.goto(address)
        return page

    yield open_report
    for page in pages:
        page.close()
    assert not complaints


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    base = tmp_path_factory.mktemp("small")
    result = repaired(base)
    add_analyses(base / "result")
    return base / "result", result


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    model = Network({f"N{i}": Rule.copy_of(f"N{i // 3}") for i in range(321)})
    return handmade(tmp_path_factory.mktemp("large"), model, [row(i, f"N{i}", i % 5 / 4) for i in range(321)])


def ids(page):
    return page.locator("#experiments tbody tr:visible td:first-child").all_text_contents()


def node(page, name):
    return page.locator(f"xpath=//*[@class and contains(@class, 'node')][*[1] = '{name}']")


def view(page):
    return [float(value) for value in page.locator(".canvas svg").get_attribute("viewBox").split()]


def test_sorting_and_filtering(visit, small):
    page = visit(small[0])
    page.click("#experiments th:has-text('ID')")
    assert ids(page) == ["1", "2", "3", "4", "5", "6", "10", "11"]
    page.click("#experiments th:has-text('ID')")
    assert ids(page) == ["11", "10", "6", "5", "4", "3", "2", "1"]
    page.fill("#experiments input", "out IN=1")
    assert ids(page) == ["4", "3", "2"] and page.inner_text("#experiments output") == "3 of 8 rows"
    page.fill("#experiments input", "")
    page.select_option("#experiments select", "missed")
    assert ids(page) == ["10"]
    page.click("#effects th:has-text('Effect')")
    assert page.locator("#effects td:nth-child(5)").all_text_contents() == ["-1", "-0.5", "0.25"]


def test_contradictions_and_limits_lead_to_their_rows(visit, small):
    page = visit(small[0])
    page.click("#contradictions button")
    assert ids(page) == ["10"]
    page.click("#experiments .clear")
    assert len(ids(page)) == 8
    page.click("#experiments tr.limited button")
    assert ids(page) == ["10", "11"]


def test_a_click_on_a_node_shows_its_rules_and_experiments(visit, small):
    page = visit(small[0])
    node(page, "C").click()
    assert page.locator("#node code").all_text_contents() == list(small[1].changes.rules["C"])
    page.click("#node button:has-text('Set in 3 rows')")
    assert ids(page) == ["6", "10", "11"]
    node(page, "Out").click()
    assert page.locator("#node code").all_text_contents() == ["C"]
    assert page.locator("#node li").count() == 6 and "Row 10" in page.inner_text("#node li.missed")


def test_a_large_network_opens_legibly_and_zooms_moves_and_finds(visit, large):
    page = visit(large)
    page.click("[data-zoom='0']")
    whole = view(page)
    page.click("[aria-label='Zoom in']")
    assert view(page)[2] == pytest.approx(whole[2] / 1.6)
    left, box = view(page)[0], page.locator(".canvas").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 200, box["y"] + 100)
    page.mouse.up()
    assert view(page)[0] > left and page.locator(".chosen").count() == 0
    page.fill("#network figure input", "N320")
    assert page.inner_text("#node h3") == "N320" and node(page, "N320").bounding_box()["height"] > 20
    page.click("#node button:text-is('N106')")
    assert page.inner_text("#node h3") == "N106"
    assert len(ids(page)) == 25
    page.click("#experiments .more")
    assert len(ids(page)) == 100


def test_a_figure_is_saved_whole(visit, small):
    page = visit(small[0])
    page.click("[aria-label='Zoom in']")
    with page.expect_download() as saving:
        page.click("#network .save")
    root = ElementTree.parse(saving.value.path()).getroot()
    assert saving.value.suggested_filename == "network.svg"
    assert root.get("viewBox") == f"0 0 {root.get('width')} {root.get('height')}"


def test_a_phone_needs_no_sideways_scrolling(visit, small, large):
    for folder in (small[0], large):
        page = visit(folder, width=360)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("#experiments table").bounding_box()["width"] <= 360
        assert page.locator(".node").first.bounding_box()["height"] > 15


def test_without_scripts_every_row_shows(visit, large):
    assert len(ids(visit(large, java_script_enabled=False))) == 321


def test_users_text_stays_text(visit, tmp_path):
    rows = [RowScore(HOSTILE, HOSTILE, "a'b\\n", HOSTILE, HOSTILE, 1, 0, 0, (HOSTILE,), HOSTILE), row(2, HOSTILE, 0)]
    conflicts = (Conflict((HOSTILE,), (), HOSTILE),)
    claims = Claim("note", HOSTILE), Claim("step", HOSTILE)
    handmade(tmp_path, Network({"a'b\\n": Rule.always(1)}), rows, conflicts=conflicts, claims=claims)
    changes = {"rules": {"a'b\\n": [HOSTILE, "1"]}, "edges_removed": [[HOSTILE, "a'b\\n", 1]]}
    edit_result(tmp_path, title=HOSTILE, changes=changes | {"edges_added": [], "rows_gained": [], "rows_lost": []})
    add_analyses(tmp_path, HOSTILE)
    page = visit(tmp_path)
    assert page.locator("script").count() == 2 and page.locator("img").count() == 0
    assert page.title().startswith(HOSTILE)
    page.click("#contradictions button")
    assert ids(page) == [HOSTILE]
    page.locator(".node").nth(1).click()
    assert page.text_content("#node h3") == HOSTILE
    page.locator(".node").first.click()
    assert page.locator("#node code").first.text_content() == HOSTILE and page.locator("img").count() == 0
