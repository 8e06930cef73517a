"""The report in a real browser: Chromium or Chrome, from PATH or TEXTATTACK_A2T_BROWSER."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.report import reports
from textattack_a2t import audit_constraint

pytestmark = pytest.mark.slow

NAMES = (os.environ.get("TEXTATTACK_A2T_BROWSER", "chromium"), "chromium-browser", "google-chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
ITEMS = "#example-list li"
# The elements that stick out of the screen, or whose content is wider than they are.
CUT_OFF = """[...document.querySelectorAll("main *")]
    .filter((e) => e.checkVisibility() && !e.closest("select"))
    .filter((e) => e.getBoundingClientRect().right > innerWidth || e.getBoundingClientRect().left < 0
        || (e.clientWidth && e.scrollWidth > e.clientWidth + 1 && !e.matches("input")))
    .map((e) => e.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def browser():
    if not BROWSER and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A page that must raise no error, open no dialog and fetch nothing."""
    context = browser.new_context(viewport={"width": 1280, "height": 720}, permissions=["clipboard-read"])
    page = context.new_page()
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    context.close()
    assert faults == []


def find(page, search="", **menus):
    for name, value in menus.items():
        page.select_option(f"[name={name}]", value)
    page.fill("[name=Search]", search)
    return page.locator(ITEMS)


def found_count(page):
    return int(page.inner_text("[role=status]").split(".")[0].split(" of ")[1])


def copied(page, button):
    button.click()
    return page.evaluate("navigator.clipboard.readText()")


def example(made, **keys):
    [found] = [line for line in made.report.examples if all(line[key] == value for key, value in keys.items())]
    return found


def test_the_first_screen_holds_the_conclusion(page, filters):
    page.goto(filters.url)
    assert page.locator("#verdict p").all_inner_texts()[:3] == [
        sentence.replace("\x1b", "\\x1b") for sentence in filters.report.summary["verdict"]
    ]
    assert "False positives" in page.inner_text("#glance")
    assert "significant" not in page.inner_text("#first-screen")
    screen = page.locator("#first-screen").bounding_box()
    assert screen["y"] + screen["height"] <= 720


@pytest.mark.parametrize("attack", ["look-alike", "invisible"])
def test_copy_gives_exactly_what_the_model_saw(page, filters, attack):
    page.goto(filters.url)
    for row, original in enumerate([reports.HOSTILE, reports.RIGHT_TO_LEFT, reports.LONG]):
        saw = example(filters, model="plain", attack=attack, index=row)["perturbed"]["text"]
        items = find(page, f"row {row}", Model="plain", Attack=attack, Outcome="")
        assert copied(page, items.locator(".copy")) == saw != original


def test_a_selection_holds_only_the_edited_text(page, filters):
    page.goto(filters.url)
    find(page, "row 5", Model="plain", Attack="look-alike").locator("p").click(click_count=3)
    page.keyboard.press("ControlOrMeta+C")
    saw = example(filters, model="plain", attack="look-alike", index=5)["perturbed"]["text"]
    assert page.evaluate("navigator.clipboard.readText()").strip() == saw


def test_each_text_of_a_pair_and_each_command_can_be_copied(page, pairs):
    page.goto(pairs.url)
    buttons = find(page, "row 4").locator(".copy").all()
    assert [copied(page, button) for button in buttons] == list(example(pairs, index=4)["perturbed"].values())
    assert copied(page, page.locator(".command .copy")) == page.locator(".command code").text_content()
    shown = copied(page, page.locator("#the-threats .copy").last)
    assert shown in [line["perturbed"]["hypothesis"] for line in pairs.report.examples]


@pytest.mark.parametrize("attack", ["look-alike", "invisible"])
def test_a_disguised_character_is_marked_and_named(page, filters, attack):
    page.goto(filters.url)
    item = find(page, "row 5", Model="plain", Attack=attack)
    [swap] = example(filters, model="plain", attack=attack, index=5)["swaps"]
    disguises = [character for character in swap["new"] if character not in swap["old"]]
    marks = item.locator(f"ins.{attack}")
    assert len(marks.all_text_contents()) == len(disguises)
    assert all(character in mark for character, mark in zip(disguises, marks.all_text_contents(), strict=True))
    assert marks.first.bounding_box()["width"] >= 3
    assert item.locator(".legend").inner_text().startswith(f"U+{ord(disguises[0]):04X} ")


def test_the_menus_filter_and_reset(page, filters):
    page.goto(filters.url)
    at_first = found_count(page)
    items = find(page, Model="plain")
    wins = [line for line in filters.report.examples if (line["model"], line["outcome"]) == ("plain", "succeeded")]
    assert page.inner_text("[role=status]") == f"Showing 10 of {len(wins)}"
    page.click("text=Show more")
    assert items.count() == 20

    captions = find(page, Model="mending", Attack="leet", Outcome="withstood").locator(".caption").all_inner_texts()
    assert len(captions) == 10
    assert all(
        "The model “mending” (seed " in caption and "withstood the leet attack" in caption for caption in captions
    )
    page.click("text=Reset")
    expect(page.locator("[role=status]")).to_contain_text(f"of {at_first}")
    assert page.input_value("[name=Attack]") == ""


def test_the_menus_and_the_list_agree_after_back_and_forward(page, filters, pairs):
    page.goto(pairs.url)
    page.goto(filters.url)
    before = find(page, "day 1", Model="plain", Attack="leet").all_inner_texts()
    page.go_back()
    page.go_forward()
    assert [page.input_value(f"[name={name}]") for name in ("Model", "Attack", "Search")] == ["plain", "leet", "day 1"]
    assert page.locator(ITEMS).all_inner_texts() == before


def test_search_finds_a_class_a_row_and_a_phrase_across_an_edit(page, pairs):
    page.goto(pairs.url)
    assert find(page, "Refunds").count() == 4
    assert find(page, "row 1").count() == 1  # And not rows 10 and 11.
    assert find(page, "my invoice of").count() == 4
    assert find(page, example(pairs, index=2)["perturbed"]["hypothesis"]).count() == 1
    assert find(page, "no such words").count() == 0


def test_a_search_says_when_the_menus_hide_what_it_found(page, filters):
    page.goto(filters.url)
    assert find(page, "row 5", Model="mending", Outcome="fooled").count() == 0
    assert "Set the menus to “all”" in page.inner_text("[role=status]")


@pytest.mark.parametrize("name", ["filters", "padded", "pairs"])
def test_nothing_is_cut_off_on_a_phone_or_a_tablet(page, request, name):
    page.goto(request.getfixturevalue(name).url)
    find(page, Model="", Outcome="")
    page.evaluate("document.querySelectorAll('details').forEach((details) => details.open = true)")
    for width in (390, 900):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == []


def test_a_bar_at_zero_still_shows_its_value(page, pairs):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(pairs.url)
    value = page.locator("#first-screen .bar .value").last
    assert value.inner_text() == "0.0%"
    assert value.is_visible()


def test_filler_and_long_texts_are_folded(page, padded, filters):
    page.goto(padded.url)
    item = page.locator(ITEMS).first
    saw = padded.report.examples[0]["perturbed"]["text"]
    assert len(item.locator("p").inner_text()) < 400 < len(saw)
    assert copied(page, item.locator(".copy")) == saw
    while item.locator(".fold").count():
        item.locator(".fold").first.click()
    assert item.locator("p").text_content() == saw

    page.goto(filters.url)
    item = find(page, "row 2", Model="plain", Attack="leet")
    assert item.locator(".fold").count() >= 2
    assert item.locator("del").last.is_visible()
    assert item.bounding_box()["height"] < 200


def test_right_to_left_text_starts_on_the_right(page, filters):
    page.goto(filters.url)
    text = find(page, "row 1", Model="plain", Attack="leet").locator("p")
    assert text.evaluate("(p) => getComputedStyle(p).direction") == "rtl"


def test_users_text_stays_text(page, filters):
    page.goto(filters.url)
    assert "<img src=x onerror=alert(1)>" in page.inner_text("#glance")
    items = find(page, "ALERT(2)", Model="", Outcome="")
    assert "</script><script>alert(2)</script>" in items.first.inner_text()
    assert "U+202E right-to-left override" in items.first.inner_text()
    shown = page.inner_text("main")
    assert "\x1b" not in shown and "\u202e" not in shown


def test_a_print_has_contents_and_no_controls_and_every_row_names_its_attack(page, filters):
    page.goto(filters.url)
    page.emulate_media(media="print")
    links = page.locator("nav a").evaluate_all("(links) => links.map((link) => link.hash.slice(1))")
    assert links == page.locator("section").evaluate_all("(sections) => sections.map((section) => section.id)")
    assert page.locator("form:visible, .copy:visible, .more:visible").count() == 0
    cells = page.locator("#each-attack tbody td:first-child")
    assert cells.all_inner_texts() == [attack for attack in filters.report.summary["attacks"] for _ in range(3)]
    assert "rgba(0, 0, 0, 0)" not in cells.evaluate_all("(cells) => cells.map((cell) => getComputedStyle(cell).color)")


def test_an_audit_in_a_notebook(page, files):
    audit = audit_constraint([f"encoder:{files.encoder}"], dataset=files.data)
    page.set_viewport_size({"width": 390, "height": 800})
    page.set_content(audit._repr_html_())
    frame = page.frame_locator("iframe")
    assert "AUC" in frame.locator("#verdict").inner_text()
    assert frame.locator(f"{ITEMS} ins").count() == 10
    assert frame.locator("img").evaluate_all("(images) => images.every((image) => image.naturalWidth > 0)")
    assert page.frames[1].evaluate(CUT_OFF) == []
    frame.locator("[name=Search]").fill("no such words")
    assert frame.locator(ITEMS).count() == 0
