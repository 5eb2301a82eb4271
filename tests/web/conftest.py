import pytest
from support.workspace import serving


@pytest.fixture
def site(page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    with serving() as client:
        page.goto(client.address)
        yield str(client.base_url).rstrip("/")
        assert all(url.startswith(str(client.base_url)) for url in requested)
