"""The report in headless Chromium. Every test also fails on a console message, a dialog or a request."""

import itertools
import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from report_cases import HOSTILE, add_analyses, edit_result, handmade, repaired, row

import pyinfer
from pyinfer import Network, Rule
from pyinfer.formats.results.analyses import write_analysis
from pyinfer.inference.exact import within
from pyinfer.model.findings import Claim, Conflict, RowScore, Score
from pyinfer.report.page import write_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PAPER = 703  # pixels between the margins of A4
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

    def open_report(folder, width=1280, height=800, **context):
        address = write_report(folder).as_uri()
        pages.append(page := browser.new_page(viewport={"width": width, "height": height}, **context))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url.partition("#")[0] == address or complaints.append(request.url))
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


def on_screen(page, part):
    box, below = part.bounding_box(), page.locator("nav").bounding_box()["height"]
    return below <= box["y"] and box["y"] + box["height"] <= page.viewport_size["height"]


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
    page.click("#effects th:has-text('Effect')")
    assert page.locator("#effects td:nth-child(4)").all_text_contents() == ["0.25", "-0.5"]


def test_contradictions_and_limits_lead_to_their_rows(visit, small):
    page = visit(small[0])
    page.click("#contradictions a")
    assert ids(page) == ["10"]
    page.click("#experiments .clear")
    assert len(ids(page)) == 8
    page.click("#experiments tr.limited a")
    assert ids(page) == ["10", "11"]


def test_a_click_on_a_node_shows_its_rules_and_experiments(visit, small):
    page = visit(small[0])
    node(page, "C").click()
    assert page.locator("#node code").all_text_contents() == list(small[1].changes.rules["C"])
    page.click("#node a:has-text('Set in 3 rows')")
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
    page.click("#node a:text-is('N106')")
    assert page.inner_text("#node h3") == "N106"
    assert len(ids(page)) == 25
    page.click("#experiments .more")
    assert len(ids(page)) == 100


def test_newly_wrong_and_newly_right_go_by_what_is_met_not_by_points(visit, tmp_path):
    """In the draft, a row above took most of row 1's points."""
    before = (row(1, "A")._replace(score=0.1), row(2, "A", 0.5), row(3, "A", 0.5), row(4, "A"))
    after = [row(1, "A", 0.5), row(2, "A")._replace(score=0.2), row(3, "A", 0), row(4, "A")._replace(score=0.5)]
    page = visit(handmade(tmp_path, Network({"A": Rule.always(1)}), after, before=Score.of(before)))
    for label, expected in (("Newly wrong", "1"), ("Newly right", "2"), ("Wrong before, further off now", "3")):
        page.select_option("#experiments select", label=f"{label} (1)")
        assert ids(page) == [expected]


def test_the_rows_of_a_link_are_named_and_give_way_to_any_other_choice(visit, small):
    page = visit(small[0])
    page.select_option("#experiments select", "newly-right")
    right = ids(page)
    page.click("#contradictions a")
    assert page.inner_text("#experiments option:checked") == "Row 10" and "10" not in right
    page.select_option("#experiments select", "newly-right")
    assert ids(page) == right
    page.click("#contradictions a")
    page.fill("#experiments input", "wild")
    assert ids(page) == ["2"] and page.inner_text("#experiments option:checked") == "All rows"


def test_back_returns_to_the_place_and_the_rows_before_a_link(visit, small):
    page = visit(small[0])
    page.fill("#experiments input", "wild")
    page.locator("#contradictions a").scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    page.click("#contradictions a")
    assert ids(page) == ["10"] and page.evaluate("scrollY") != top
    page.click("#rules a:text-is('D')")
    assert page.inner_text("#node h3") == "D" and on_screen(page, page.locator("#node h3"))
    page.go_back()
    assert ids(page) == ["10"] and page.locator(".chosen").count() == 0
    page.go_back()
    assert ids(page) == ["2"] and page.evaluate("scrollY") == top
    page.go_forward()
    page.reload()
    assert ids(page) == ["10"]


def test_on_a_phone_find_shows_the_node_and_its_rule(visit, large):
    page = visit(large, width=360, height=600)
    for typed, answer in (("n320", "#node pre"), ("nothing", "#node p:has-text('No node is called')")):
        page.evaluate("document.querySelector('#network input').scrollIntoView(false)")
        page.fill("#network input", typed)
        page.keyboard.press("Enter")
        assert on_screen(page, page.locator(answer)) and on_screen(page, node(page, "N320"))


def print_out(page):
    """The page as Chromium lays it out for paper."""
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")


def test_print_has_every_row_or_says_what_it_lacks(visit, large):
    page = visit(large, width=PAPER)
    page.evaluate("addEventListener('beforeprint', () => window.rows = document.querySelectorAll('tbody tr').length)")
    page.pdf()
    assert page.evaluate("rows") == 2 * 321 and len(ids(page)) == 10  # rules and experiments; then as before
    page.select_option("#experiments select", "missed")
    print_out(page)
    assert len(ids(page)) == 257 and page.inner_text("#experiments .printed").startswith(
        "Printed: 257 of 321 rows; Not"
    )
    assert page.locator("#network .node:visible").count() == 321 and page.locator("#network .legend").is_visible()


def test_print_cuts_off_no_column_and_no_figure(visit, tmp_path):
    long = "Microtubule_Depolymerization"
    rows = [RowScore(str(i), f"{long}=0", long, "Some/ON", 0.125, 2, 0.5, 0.25, ("1",), long * 5) for i in range(2001)]
    page = visit(handmade(tmp_path, Network({long: Rule.always(1)}), rows, before=Score.of(rows)), width=PAPER)
    print_out(page)
    edges = "[...document.querySelectorAll('table, svg')].map(part => part.getBoundingClientRect().right)"
    assert page.locator("#experiments th").count() == 13 and max(page.evaluate(edges)) <= PAPER
    assert page.inner_text("#experiments .printed") == "Printed: 2,000 of 2,001 rows; the rest are in report.html."


def saved(page, button):
    with page.expect_download() as saving:
        page.click(f"#network .save:text-is('{button}')")
    root = ElementTree.parse(saving.value.path()).getroot()
    assert root.get("viewBox") == f"0 0 {root.get('width')} {root.get('height')}"
    return saving.value.suggested_filename, set(root.itertext())


def test_a_network_is_saved_whole_with_its_key_and_the_model_alone(visit, small):
    page = visit(small[0])
    page.click("[aria-label='Zoom in']")
    name, texts = saved(page, "Save SVG")
    assert name == "network.svg" and {"activates", "inhibits", "added", "removed", "changed rule"} <= texts
    name, texts = saved(page, "Save the model alone")
    edges = {f"{edge} (kept)" for edge in small[1].model.edges() if edge.target != "In"}
    assert name == "model.svg" and {text for text in texts if text.endswith(")")} == edges
    assert "inhibits" in texts and not {"removed", "changed rule", "has rows not met"} & texts


def test_arrowheads_stay_apart_and_labels_inside_their_nodes(visit, tmp_path):
    names = ["WWW", "Microtubule_Depolymerization", "H2O", *(f"R{i}" for i in range(9))]
    rule = Rule.from_terms([frozenset((name, (-1) ** i) for i, name in enumerate(names))])
    page = visit(handmade(tmp_path, Network(dict.fromkeys(names, Rule.always(1)) | {"T": rule}), [row(1, "T")]))
    frames = "parts => parts.map(part => part.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"
    heads = page.eval_on_selector_all(".edge path:last-child", frames)
    assert len(heads) == 12
    for a, b in itertools.combinations(heads, 2):
        assert max(a[0] - b[2], b[0] - a[2], a[1] - b[3], b[1] - a[3]) > 2
    spare = "texts => texts.map(t => t.parentNode.querySelector('rect').getBBox().width - t.getBBox().width)"
    assert min(page.eval_on_selector_all(".node text", spare)) > 0


def test_verdicts_agree_with_themselves(visit, small, tmp_path):
    released = shutil.copytree(Path(__file__).parent / "released" / "levels" / "result", tmp_path / "released")
    verdict = visit(released).inner_text("header")
    assert "fits all the evidence" in verdict and "fit better" not in verdict
    edit_result(folder := shutil.copytree(small[0], tmp_path / "unbounded"), ceiling=8)
    verdict = visit(folder).inner_text("header")
    assert "No model can fit all" in verdict and "eiling" not in verdict


def test_terms_are_explained_where_they_are_used(visit, small, tmp_path):
    page = visit(small[0])
    for place, terms in (("header", {"Ceiling"}), ("#screen", {"Spread", "Synergy"}), ("#suggestions", {"Gain"})):
        assert terms <= set(page.locator(f"{place} dfn:visible").all_text_contents())
    assert "Horizon" not in page.inner_text("header")
    claims = Claim("proved", f"no model fits {within(4)}.", 4), Claim("note", "Interactions added (1): wg - CIR")
    handmade(tmp_path, Network({"A": Rule.always(1)}), [row(1, "A")], claims=claims)
    verdict = visit(tmp_path).inner_text("header")
    assert "Horizon: " in verdict and "A - B that B inhibits A" in verdict and "This one takes longer" in verdict


def test_without_a_draft_the_rules_are_listed_and_unused_edges_marked(visit, tmp_path):
    (tmp_path / "graph.sif").write_text("A 1 C\nB -1 C\n")
    (tmp_path / "rows.csv").write_text("Perturbation,Observed node,Outcome\nA=1;B=1,C,ON\nA=0;B=0,C,OFF\n")
    pyinfer.infer(tmp_path / "graph.sif", tmp_path / "rows.csv", out=tmp_path / "result", method="exact", jobs=1)
    page = visit(tmp_path / "result")
    assert page.locator("#rules tr[data-node=C] td").all_text_contents() == ["C", "A", "B -| C"]
    assert page.locator(".canvas .unused title").all_text_contents() == ["B -| C (unused)"]
    assert "unused" in page.inner_text(".key") and "changed" not in page.inner_text(".key")
    node(page, "C").click()
    assert page.locator("#node p:has-text('Regulators') a").all_text_contents() == ["A"]


def test_a_screen_leads_with_every_single_hit_and_then_the_synergies(visit, tmp_path):
    """Each of the 2,000 and more pairs with a hit is as strong as that hit."""
    hits = [f"H{i}" for i in range(70)]
    rules = dict.fromkeys([*hits, "A", "B"], "1") | {"Out": " & ".join([*hits, "(A | B)"])}
    found = pyinfer.screen(rules, "Out", perturb=[f"{name} KO" for name in ("A", "B", *hits)], jobs=1)
    write_analysis(found, handmade(tmp_path, Network({"A": Rule.always(1)}), [row(1, "A")]))
    page = visit(tmp_path)
    page.click("#effects .more")
    assert page.locator("#effects td:nth-child(2)").all_text_contents()[:70] == [f"{hit}=0" for hit in hits]
    assert page.locator("#synergies td").all_text_contents() == ["none", "A=0", "B=0", "0", "0", "-1", "1", "0"]
    assert page.locator("#screen h3").all_text_contents()[:2] == ["Single perturbations", "Synergies"]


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
    assert page.locator("script").count() == 1 and page.locator("img").count() == 0
    assert page.title().startswith(HOSTILE)
    page.click("#contradictions a")
    assert ids(page) == [HOSTILE]
    page.locator(".node").nth(1).click()
    assert page.text_content("#node h3") == HOSTILE
    page.click("#rules a")
    assert page.text_content("#node h3") == "a'b\\n"
    page.locator(".node").first.click()
    assert page.locator("#node code").first.text_content() == HOSTILE and page.locator("img").count() == 0


def test_the_changes_come_first_and_lead_to_their_rows_and_nodes(visit, tmp_path):
    result = pyinfer.infer(pyinfer.example("drought", tmp_path), out=tmp_path / "out", jobs=1)
    page, first = visit(tmp_path / "out"), result.changes.ranked[0]
    tops = [page.locator(name).bounding_box()["y"] for name in ("#changes figure", "#change-table", "#network")]
    assert tops == sorted(tops)
    line = page.locator("#change-table tbody tr").first
    assert first.words in line.inner_text()
    line.get_by_role("link", name=f"{len(first.rows)} rows").click()
    assert ids(page) == list(first.rows)
