import io
import tarfile
import time

import numpy as np
import pytest

from analysis.datasets import archives, download
from analysis.datasets.download import obtain
from analysis.errors import InputError
from tests.datasets.host import checksum, tar

CONTENT = np.random.default_rng(0).bytes(600_000)
SUM = checksum(CONTENT)


def test_a_file_is_downloaded_once(host, tmp_path):
    url = host.add("/a", CONTENT)
    for _ in range(2):
        assert obtain(tmp_path / "a", url, SUM).read_bytes() == CONTENT
    assert len(host.requests) == 1


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_connection_is_resumed_or_restarted(host, tmp_path, ranges):
    host.ranges, host.faults["/a"] = ranges, ["cut", "cut"]
    assert obtain(tmp_path / "a", host.add("/a", CONTENT), SUM).read_bytes() == CONTENT
    assert [wanted is not None for _, wanted in host.requests] == [False, ranges, ranges]


def test_a_later_run_resumes_and_the_piece_is_never_taken_as_whole(host, tmp_path):
    url = host.add("/a", CONTENT)
    host.faults["/a"] = ["cut"] + [(503, {})] * 3
    with pytest.raises(InputError, match="503"):
        obtain(tmp_path / "a", url, SUM)
    assert not (tmp_path / "a").exists()
    assert obtain(tmp_path / "a", url, SUM).read_bytes() == CONTENT
    assert int(host.requests[-1][1].removeprefix("bytes=").rstrip("-")) > 200_000


def test_a_rate_limit_is_waited_out(host, tmp_path):
    host.faults["/a"] = [(429, {"Retry-After": 17}), (429, {"X-RateLimit-Reset": int(time.time()) + 200})]
    assert obtain(tmp_path / "a", host.add("/a", CONTENT), SUM).read_bytes() == CONTENT
    assert host.waits == [17, pytest.approx(200, abs=60)]


def test_a_wrong_checksum_is_tried_again_and_then_refused(host, tmp_path):
    url = host.add("/a", CONTENT)
    host.faults["/a"] = ["corrupt"] * 3
    with pytest.raises(InputError, match=f"its checksum is sha256:.*, not {SUM}"):
        obtain(tmp_path / "a", url, SUM)
    assert not [path for path in tmp_path.iterdir() if path.stat().st_size]
    assert obtain(tmp_path / "a", url, SUM).read_bytes() == CONTENT


def test_without_a_checksum_the_first_one_seen_is_held_to(host, tmp_path):
    obtain(tmp_path / "a", host.add("/a", CONTENT)).unlink()
    with pytest.raises(InputError, match=f"not {SUM}"):
        obtain(tmp_path / "a", host.add("/a", b"changed"))


def test_git_blob_ids(tmp_path):
    (tmp_path / "a").write_bytes(b"hello\n")
    assert download.digest(tmp_path / "a", "git") == "git:ce013625030ba8dba906f756967f9e9ca394464a"


def test_a_large_file_may_be_cut_any_number_of_times(host, tmp_path):
    content = CONTENT * 20
    host.faults["/a"] = ["cut"] * 6
    assert obtain(tmp_path / "a", host.add("/a", content), checksum(content)).read_bytes() == content


def test_addresses_are_tried_in_order(host, tmp_path):
    urls = [f"http://{host.address}/moved", host.add("/a", CONTENT), host.add("/b", CONTENT)]
    assert obtain(tmp_path / "a", urls).read_bytes() == CONTENT
    assert [path for path, _ in host.requests] == ["/moved", "/a"]


def test_a_missing_file_is_not_retried(host, tmp_path):
    with pytest.raises(InputError, match="404"):
        obtain(tmp_path / "a", f"http://{host.address}/a", SUM)
    assert len(host.requests) == 1


def test_the_mirror_comes_first_and_is_checked(host, tmp_path, monkeypatch):
    url, mirror = host.add("/a", CONTENT), tmp_path / "a $mirror"
    mirror.mkdir()
    monkeypatch.setenv("DATA_MIRROR", str(mirror))
    (mirror / "a").write_bytes(CONTENT)
    assert obtain(tmp_path / "a", url, SUM).read_bytes() == CONTENT
    (mirror / "a").write_bytes(CONTENT[:100])
    with pytest.raises(InputError, match="is not the expected file"):
        obtain(tmp_path / "a", url, SUM)
    assert not host.requests
    monkeypatch.setenv("DATA_MIRROR", str(tmp_path / "misspelt"))
    with pytest.raises(InputError, match="not a folder"):
        obtain(tmp_path / "a", url, SUM)


def test_a_wrong_file_supplied_by_hand_is_refused_and_kept(host, tmp_path):
    (tmp_path / "a").write_bytes(b"mine")
    with pytest.raises(InputError, match="is not the expected file"):
        obtain(tmp_path / "a", host.add("/a", CONTENT), SUM)
    assert (tmp_path / "a").read_bytes() == b"mine"


def test_an_archive_cannot_choose_where_its_members_go(tmp_path):
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        link = tarfile.TarInfo("link.txt")
        link.type, link.linkname = tarfile.SYMTYPE, str(tmp_path / "a.tar")
        archive.addfile(link)
        archive.addfile(tarfile.TarInfo("../up.txt"), io.BytesIO())
    out = tmp_path / "out"
    assert archives.extract(tmp_path / "a.tar", lambda name: out / "only") == [out / "only"]
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a.tar", "only", "out"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tar({"a": b"1", "b": CONTENT})[:300_000], "damaged"),
        (b"<html>Quota exceeded</html>", "damaged"),
        (tar({"x/a": b"1", "y/a": b"2"}), "more than one"),
    ],
    ids=["truncated", "error page", "ambiguous"],
)
def test_a_faulty_archive_leaves_nothing(tmp_path, content, cause):
    (tmp_path / "a.tar.gz").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        archives.extract(tmp_path / "a.tar.gz", lambda name: tmp_path / name[-1] if "/" in name else None)
    assert [path.name for path in tmp_path.iterdir()] == ["a.tar.gz"]
