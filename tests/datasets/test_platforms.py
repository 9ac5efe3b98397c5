"""The Makefile refuses at once a Python for which the pinned packages have no wheels."""

import sys

import pytest

from tests.project import make


@pytest.mark.parametrize(
    "disguise",
    [
        "sys.version_info = (3, 15, 0)",
        "sys.version_info = (3, 10, 9)",
        "sys.platform, platform.machine = 'darwin', lambda: 'x86_64'",
    ],
    ids=["too new", "too old", "Intel Mac"],
)
def test_an_unsupported_python_is_refused_before_anything_is_made(tmp_path, disguise):
    python = tmp_path / "python"
    python.write_text(f"#!{sys.executable}\nimport platform, sys\n{disguise}\nexec(sys.argv[2])\n")
    python.chmod(0o755)
    for name in ("requirements/main.txt", "pyproject.toml"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    done = make(tmp_path, ".venv/.ready", f"PYTHON={python}")
    assert "needs Python 3.11 to 3.14, on Linux or Apple Silicon" in done.stderr
    assert not (tmp_path / ".venv").exists()
