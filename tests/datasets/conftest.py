import pytest

from analysis.datasets import download
from tests.datasets.host import Host


@pytest.fixture
def host(monkeypatch):
    """A file server on loopback. Waits between attempts are recorded in `host.waits` and skipped."""
    monkeypatch.delenv("DATA_MIRROR", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Host() as server:
        monkeypatch.setattr(download, "sleep", server.waits.append)
        yield server
