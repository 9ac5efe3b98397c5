import errno
import signal
import subprocess
import sys
import time

import anndata
import pytest

from analysis.io import Checkpoint

TABLES = ("genes.csv", "landscape.csv")


def tables(folder):
    return [(folder / name).read_text() for name in TABLES]


def chunks(folder):
    return Checkpoint(folder / ".scnoise" / "checkpoint")


def arguments(counts, out, *more):
    return [
        "fit",
        str(counts),
        "--grid",
        "6",
        "7",
        "--jobs",
        "1",
        "--quiet",
        "--out",
        str(out),
        *map(str, more),
    ]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, scnoise, example):
    folder = tmp_path_factory.mktemp("undisturbed")
    assert scnoise(*arguments(example / "counts.h5ad", folder)) == 0
    return tables(folder)


@pytest.fixture
def disk(monkeypatch):
    """Counts the chunks that are written, and is full after `room` of them."""

    class Disk:
        written, room = 0, None

    write = Checkpoint.__setitem__

    def limited(self, key, value):
        if Disk.written == Disk.room:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(self, key, value)
        Disk.written += 1

    monkeypatch.setattr(Checkpoint, "__setitem__", limited)
    return Disk


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_fit_resumes_to_the_same_tables(scnoise, example, undisturbed, tmp_path, how):
    words = arguments(example / "counts.h5ad", tmp_path)
    with subprocess.Popen([sys.executable, "-m", "analysis.cli", *words], stderr=subprocess.PIPE) as process:
        while not chunks(tmp_path) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(how)
        assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == -how
    assert not (tmp_path / "summary.json").exists()
    assert scnoise(*words) == 0
    assert tables(tmp_path) == undisturbed


def test_after_a_full_disk_no_chunk_is_fitted_twice(scnoise, example, undisturbed, tmp_path, disk, capsys):
    assert scnoise(*arguments(example / "counts.h5ad", tmp_path / "whole")) == 0
    needed, disk.written, disk.room = disk.written, 0, 2
    words = arguments(example / "counts.h5ad", tmp_path / "out")
    assert scnoise(*words) == 1
    assert "the same command resumes" in capsys.readouterr().err
    disk.room = None
    assert scnoise(*words) == 0
    assert disk.written == needed
    assert tables(tmp_path / "out") == undisturbed
    assert not chunks(tmp_path / "out")


@pytest.mark.parametrize("change", ["counts", "lengths", "settings"])
def test_work_on_other_input_or_settings_is_not_reused(scnoise, example, undisturbed, tmp_path, disk, change):
    adata = anndata.read_h5ad(example / "counts.h5ad")
    if change == "counts":
        adata.layers["spliced"].data[::7] += 1
    if change == "lengths":
        adata.var["length"] *= 2
    adata.write_h5ad(counts := tmp_path / "counts.h5ad")
    disk.room = 3
    assert scnoise(*arguments(counts, tmp_path / "out", *["--model", "delay"] * (change == "settings"))) == 1
    counts.write_bytes((example / "counts.h5ad").read_bytes())
    disk.room = None
    assert scnoise(*arguments(counts, tmp_path / "out")) == 0
    assert tables(tmp_path / "out") == undisturbed


def test_a_scheduler_gives_the_local_tables(scnoise, example, undisturbed, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        assert (
            scnoise(*arguments(example / "counts.h5ad", tmp_path, "--scheduler", cluster.scheduler_address))
            == 0
        )
        assert cluster.scheduler.n_tasks > 0
    assert tables(tmp_path) == undisturbed
