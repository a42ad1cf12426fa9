import pytest

from tests.console.rig import CHROMIUM, TRIGGERED, ServedStation
from tests.station.rig import PATIENCE_S


@pytest.fixture(scope="module")
def station(tmp_path_factory):
    with ServedStation(tmp_path_factory.mktemp("station"), TRIGGERED) as station:
        yield station.ready()


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=1000 * PATIENCE_S / 2)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """Fails its test on a script error, a breach of the content policy, or a request to another host."""
    with browser.new_context(viewport={"width": 1440, "height": 900}, has_touch=True) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(1000 * PATIENCE_S / 2)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "data:")) or faults.append(sent.url))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
    assert not faults
