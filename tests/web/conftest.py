import pytest
from support.browser import enter
from support.workspace import serving


@pytest.fixture
def site(page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serving() as client:
        enter(page, client)
        yield str(client.base_url).rstrip("/")
        assert all(url.startswith(str(client.base_url)) for url in requested)
