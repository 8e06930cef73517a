"""The report in a real browser: Chromium or Chrome, from PATH or TEXTATTACK_A2T_BROWSER."""

import os
import re
import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from tests import tiny
from textattack_a2t import audit_constraint, robustness

NAMES = (os.environ.get("TEXTATTACK_A2T_BROWSER", "chromium"), "chromium-browser", "google-chrome")
BROWSER = next(filter(None, map(shutil.which, NAMES)), None)
MODEL = "<img src=x onerror=alert(1)> | $a_b$ \x1b[2J"
TEXT = "=1+1 🎬 </script><script>alert(2)</script> <!-- the film was good ."


@pytest.fixture(scope="module")
def report(files, tmp_path_factory):
    label = tiny.load_wrapper(files.victim)([TEXT]).argmax().item()
    data = pd.DataFrame([(TEXT, label), *tiny.reviews(30)], columns=["text", "label"])
    folder, models = tmp_path_factory.mktemp("report"), {"natural": files.victim, MODEL: files.hardened}
    options = {**files.options, "judge": "none", "aopc_rows": 1, "output_dir": folder}
    return robustness(models, data, attacks=["a2t", "pwws"], **options), folder


@pytest.fixture(scope="module")
def browser():
    if not BROWSER and not os.environ.get("CI"):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def test_the_page_stands_alone_and_its_examples_filter(page, report):
    result, folder = report
    page.goto((folder / "report.html").as_uri())
    assert "is more robust than natural" in page.inner_text("#verdict")
    assert page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)") == [True, True]
    wins = [example for example in result.examples if example["outcome"] == "succeeded"]
    assert page.inner_text("[role=status]") == f"Showing 20 of {len(wins)}"
    page.click("text=Show more")
    assert page.locator("#examples li").count() == min(40, len(wins))

    page.select_option("[name=Model]", "natural")
    page.select_option("[name=Attack]", "pwws")
    wins = [example for example in wins if (example["model"], example["attack"]) == ("natural", "pwws")]
    assert page.inner_text("[role=status]").endswith(f"of {len(wins)}")
    first = page.locator("#examples li").first
    assert first.locator("ins").all_inner_texts() == [swap["new"] for swap in wins[0]["swaps"]]
    page.select_option("[name=Outcome]", "failed")
    assert all("· failed ·" in text for text in page.locator("#examples li small").all_inner_texts())

    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_users_text_stays_text(page, report):
    result, folder = report
    page.goto((folder / "report.html").as_uri())
    assert "<img src=x onerror=alert(1)>" in page.inner_text("table")
    page.select_option("[name=Outcome]", "")
    page.fill("[name=Text]", "ALERT(2)")
    shown = page.locator("#examples li p").evaluate_all(
        "(all) => all.map((p) => [...p.childNodes].map((n) => n.nodeName == 'DEL' ? '' : n.textContent).join(''))"
    )
    assert shown == [example["perturbed"]["text"] for example in result.examples if example["index"] == 0] != [TEXT] * 4


def test_users_text_stays_text_in_markdown_and_terminals(report):
    result, folder = report
    markdown = (folder / "report.md").read_text()
    assert "<img" not in markdown
    assert "\x1b" not in markdown + repr(result)
    for table in re.findall(r"(?m)(?:^\|.*\n)+", markdown):
        assert len({len(re.split(r"(?<!\\)\|", line)) for line in table.splitlines()}) == 1


def test_in_a_notebook_and_for_an_audit(page, files):
    audit = audit_constraint([f"encoder:{files.encoder}"], dataset=files.data)
    page.set_content(audit._repr_html_())
    frame = page.frame_locator("iframe")
    assert "AUC" in frame.locator("#verdict").inner_text()
    assert frame.locator("#examples li ins").count() == 20
