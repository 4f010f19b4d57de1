import pytest
from browser import Server, chromium, opened
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    yield (running := Server(tmp_path_factory.mktemp("data")).start())
    running.stop()


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="module")
def browser(playwright):
    with chromium(playwright) as running:
        yield running


@pytest.fixture
def page(browser, server):
    with opened(browser, server) as page:
        yield page
