import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def tab(browser, page):
    """The open report. No test may cause a console message, a dialog or a request."""
    tab, trouble = browser.new_page(), []
    for event in ("console", "pageerror", "dialog"):
        tab.on(event, lambda what: trouble.append(str(what)))
    tab.on("request", lambda r: r.url.startswith(("data:", page[0].as_uri())) or trouble.append(r))
    tab.goto(page[0].as_uri())
    yield tab
    tab.close()
    assert trouble == []


def paths(tab):
    return tab.locator("#table .row td:first-child").all_inner_texts()


def test_sorting_orders_all_pages(tab, page):
    ranked = page[1].table.sort_values("alpha")["path"].tolist()
    tab.click("#table th[title=alpha]")
    assert paths(tab)[:5] == ranked[:5]
    tab.click("#next")
    assert paths(tab)[-2:] == [ranked[-2], "leaves/broken.npy"]
    tab.click("#table th[title=alpha]")
    assert paths(tab)[0] == ranked[-2]


def test_filtering_by_word_bound_and_flag(tab, page):
    table = page[1].table
    tab.fill("#filter", "BROKEN")
    assert paths(tab) == ["leaves/broken.npy"]
    tab.fill("#filter", "leaves alpha > 2.5")
    assert paths(tab) == table.query("group == 'leaves' and alpha > 2.5")["path"].tolist() != []
    tab.click("[data-flag=gaussian]")
    assert paths(tab) == table["path"][table["flags"].str.contains("gaussian")].tolist() != []


def test_a_row_opens_its_thumbnail_and_fits_and_names_stay_text(tab, page):
    tab.fill("#filter", "leaves/<img")
    tab.click("#table .row")
    row = page[1].table.set_index("path").loc[paths(tab)[0]]
    titles = [chart.get_attribute("aria-label") for chart in tab.locator(".panel svg").all()]
    assert titles == [f"α = {row.alpha:.2f}", f"β = {row.beta:.2f}"]
    assert tab.locator("img[src=x]").count() == 0
    loaded = "Promise.all([...document.images].map((i) => i.decode())).then((all) => all.length)"
    assert tab.evaluate(loaded) == tab.locator("figure").count() + 1
    tab.fill("#filter", "alert(2)")
    assert paths(tab) == ["leaves/1.npy"]


def test_a_phone_needs_no_sideways_scrolling(tab):
    tab.set_viewport_size({"width": 360, "height": 700})
    tab.click("#table .row")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
