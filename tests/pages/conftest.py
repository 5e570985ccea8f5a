import shutil

import pytest
from harness import jitprobe


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("selenium")
    if shutil.which("chromedriver") is None:
        pytest.skip("needs Chromium")
    from browser import chromium

    with chromium() as started:
        yield started


@pytest.fixture
def open_page(browser, fake):
    from browser import requests_made
    from page_actions import resize

    page = fake.folder / "page.html"

    def open_output_of(command, *arguments, status=0, env=None):
        result = jitprobe(command, "--html", page, *arguments, env=env or fake.env())
        assert result.returncode == status, result.stderr
        browser.get("about:blank")
        requests_made(browser)
        browser.get(page.as_uri())
        return browser

    resize(browser, 1280, 720)
    yield open_output_of
    assert browser.get_log("browser") == []
    assert requests_made(browser) == {page.as_uri()}
