import pytest
from browser import chromium


@pytest.fixture(scope="module")
def visit():
    with chromium() as visit:
        yield visit
