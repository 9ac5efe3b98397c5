"""Where machine code is kept. Each case runs in a process of its own, on a small package of kernels."""

import os
import subprocess
import sys

from tests.project import ROOT

CALLER = """
from analysis.compiled import kernel
from inner.callee import constant

@kernel
def answer():
    return constant()
"""
CALLEE = """
from analysis.compiled import routine

@routine
def constant():
    return {}
"""


def answer(folder, value, **environment):
    for name, text in {"outer/caller.py": CALLER, "inner/callee.py": CALLEE.format(value)}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    script = "from outer.caller import answer; print(answer(), sum(answer.stats.cache_hits.values()))"
    inherited = {key: text for key, text in os.environ.items() if not key.startswith("NUMBA_")}
    env = inherited | {"PYTHONPATH": str(ROOT)} | environment
    output = subprocess.check_output([sys.executable, "-B", "-c", script], cwd=folder, env=env, text=True)
    return tuple(map(int, output.split()))


def test_a_kernel_is_reused_until_a_routine_in_another_folder_changes(tmp_path):
    assert [answer(tmp_path, value) for value in (1, 1, 2)] == [(1, 0), (1, 1), (2, 0)]


def test_kernels_run_where_no_folder_can_be_written(tmp_path):
    (tmp_path / "outer").mkdir()
    blocked = tmp_path / "outer" / "__pycache__"  # a file in a folder's place stops root too
    blocked.touch()
    nowhere = {"HOME": str(blocked), "XDG_CACHE_HOME": str(blocked)}
    assert [answer(tmp_path, 7, **nowhere) for _ in range(2)] == [(7, 0), (7, 0)]
