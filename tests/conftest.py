from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--site", type=Path, help="the built book, for the tests in tests/browser")


@pytest.fixture(scope="session")
def site(request):
    folder = request.config.getoption("--site")
    if folder is None:
        pytest.skip("needs the built book: make browser-test")
    return folder.resolve()
