import contextlib
import errno
import time

import numpy as np
import pytest

from analysis.errors import InputError
from analysis.io import Checkpoint
from analysis.io.results.folder import OutputFolder


def publish(path, command="fit", **files):
    with OutputFolder(path, command) as folder:
        for name, text in files.items():
            (folder.staging / name).write_text(text)
        folder.publish()


def contents(path):
    return {file.name: file.read_text() for file in path.iterdir() if file.is_file()}


def test_a_folder_that_is_not_ours_is_left_alone(tmp_path):
    (tmp_path / "summary.json").write_text("theirs")
    with pytest.raises(InputError, match="did not write"):
        publish(tmp_path, genes="ours")
    with pytest.raises(InputError, match="is a file"):
        publish(tmp_path / "summary.json", genes="ours")
    assert [path.name for path in tmp_path.iterdir()] == ["summary.json"]


def test_another_commands_results_are_left_alone(tmp_path):
    publish(tmp_path, genes="fitted")
    with pytest.raises(InputError, match="results of scnoise fit"):
        publish(tmp_path, "compare", genes="compared")
    assert contents(tmp_path) == {"genes": "fitted"}


def test_a_rerun_replaces_our_files_and_only_ours(tmp_path):
    publish(tmp_path, genes="old", models="old")
    (tmp_path / "notes").write_text("theirs")
    publish(tmp_path, genes="new")
    assert contents(tmp_path) == {"genes": "new", "notes": "theirs"}
    with pytest.raises(InputError, match="'notes', which scnoise did not write"):
        publish(tmp_path, genes="newer", notes="ours")
    assert contents(tmp_path) == {"genes": "new", "notes": "theirs"}


def test_a_file_that_has_changed_since_we_wrote_it_is_never_replaced(tmp_path):
    publish(tmp_path, counts="simulated")
    with OutputFolder(tmp_path, "fit") as folder:
        (tmp_path / "counts").write_text("their own")
        with pytest.raises(InputError, match=r"'counts' in .* changed after"):
            folder.publish()
    with pytest.raises(InputError, match=r"'counts' in .* changed after"):
        publish(tmp_path, other="new")
    assert contents(tmp_path) == {"counts": "their own"}
    (tmp_path / "counts").rename(tmp_path / "mine")
    publish(tmp_path, counts="again")
    assert contents(tmp_path) == {"counts": "again", "mine": "their own"}


@pytest.mark.parametrize("edited", [False, True])
def test_a_folder_from_before_checksums_were_kept(tmp_path, edited):
    publish(tmp_path, genes="old")
    (tmp_path / ".scnoise" / "files.json").write_text('{"command": "fit", "files": ["genes"]}')
    time.sleep(0.05)  # for the file system's clock to tick
    if edited:
        (tmp_path / "genes").write_text("theirs")
    with pytest.raises(InputError, match="changed after") if edited else contextlib.nullcontext():
        publish(tmp_path, genes="new")
    assert contents(tmp_path) == {"genes": "theirs" if edited else "new"}


def test_a_failed_run_keeps_the_earlier_result_and_its_own_finished_chunks(tmp_path):
    publish(tmp_path, genes="old")
    with pytest.raises(OSError, match="full"), OutputFolder(tmp_path, "fit") as folder:
        folder.checkpoint["chunk"] = np.arange(3)
        (folder.staging / "genes").write_text("half")
        raise OSError(errno.ENOSPC, "full")
    assert contents(tmp_path) == {"genes": "old"}
    with OutputFolder(tmp_path, "fit") as folder:
        assert folder.checkpoint["chunk"].tolist() == [0, 1, 2]
        folder.publish()
        assert not folder.checkpoint


def test_two_runs_cannot_share_a_folder(tmp_path):
    with OutputFolder(tmp_path, "fit"), pytest.raises(InputError, match="another scnoise command"):
        publish(tmp_path)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:300], lambda b: b[:400] + b"\xff" + b[401:]])
def test_a_damaged_chunk_counts_as_absent(tmp_path, damage):
    checkpoint = Checkpoint(tmp_path)
    checkpoint["a/b"] = np.zeros(100)
    assert list(checkpoint) == ["a/b"]
    (path,) = tmp_path.rglob("*.npz")
    path.write_bytes(damage(path.read_bytes()))
    assert "a/b" not in checkpoint
