import pytest

from analysis.cli import main


@pytest.fixture(scope="session")
def scnoise():
    """Run a command in this process, and return its exit status."""
    return lambda *words: main([str(word) for word in words])


@pytest.fixture(scope="session")
def example(tmp_path_factory, scnoise):
    folder = tmp_path_factory.mktemp("example")
    assert scnoise("simulate", "--out", folder, "--genes", 60, "--cells", 1200, "--quiet") == 0
    return folder
