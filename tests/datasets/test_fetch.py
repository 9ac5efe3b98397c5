"""Fetching a tier from hosts that hold less, or other, than the manifest hopes."""

import bz2
import gzip
import io
import logging
import socket
import zipfile

import pytest

from analysis.datasets.fetch import MissingFiles, check_complete, fetch, missing
from analysis.datasets.sources import File
from tests.datasets.host import tar


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_members_of_a_record_are_found_at_any_depth(host, tmp_path, caplog):
    fits = zipped({"x/one/fit.res": b"1", "x/two/fit.res": b"2"})
    looms = tar({"deep/er/a.loom": b"a", "deep/er/._a.loom": b"twin", "deep/aa.loom": b"other"})
    record = host.add_record(7, {"b.loom": b"b", "looms.tar.gz": looms, "fits.zip": fits, "movie.mp4": b"x"})
    members = {"a": "a.loom", "b": "b.loom", "fit": "two/fit.res"}
    files = {name: File(zenodo=record, member=member) for name, member in members.items()}
    files["extra"] = File(zenodo=record, member="absent.res", optional=True)
    with caplog.at_level(logging.INFO):
        fetch(files, tmp_path)
    assert [(tmp_path / name).read_bytes() for name in members] == [b"a", b"b", b"2"]
    assert "in 3 files" in caplog.messages[0]
    assert "without the optional extra" in caplog.text
    asked = len(host.requests)
    fetch(files, tmp_path)
    assert len(host.requests) == asked == 4


@pytest.mark.parametrize(
    "held",
    [
        {"a.loom.gz": gzip.compress(b"counts")},
        {"all of it.tar": tar({"x/a.loom.bz2": bz2.compress(b"counts")}, "w")},
        {"all.ZIP": zipped({"x/looms.tar.gz": tar({"a.loom.gz": gzip.compress(b"counts")})})},
        {"all.tgz": tar({"a.loom.zip": zipped({"a.loom": b"counts"}), "copy/a.loom": b"counts"})},
    ],
    ids=["compressed", "compressed member", "tar in zip", "zip in tar, and a copy"],
)
def test_compressed_and_nested_files_are_opened(host, tmp_path, held):
    fetch({"mine": File(zenodo=host.add_record(7, held), member="a.loom")}, tmp_path)
    assert (tmp_path / "mine").read_bytes() == b"counts"


def test_a_records_file_comes_by_the_route_that_resumes_or_else_by_the_api(host, tmp_path):
    content = bytes(600_000)
    record = host.add_record(7, {"a": content, "b": b"b"})
    host.faults["/records/7/files/a"] = ["cut"]
    del host.files["/records/7/files/b"]
    fetch({name: File(zenodo=record, member=name) for name in "ab"}, tmp_path)
    assert [(path, bool(resumed)) for path, resumed in host.requests[1:]] == [
        ("/records/7/files/a", False),
        ("/records/7/files/a", True),
        ("/records/7/files/b", False),
        ("/api/records/7/files/b/content", False),
    ]


def test_all_that_can_be_had_is_fetched_and_the_rest_is_listed_once(host, tmp_path):
    looms = tar({"d/a.loom": b"a", "d/c.loom": b"1", "e/c.loom": b"2"})
    record = host.add_record(7, {"broken.tar": b"<html>", "looms.tar.gz": looms, "notes.txt": b"x"})
    files = {"gone.csv": File(url=f"http://{host.address}/gone"), "here": File(url=host.add("/here", b"x"))}
    files |= {name: File(zenodo=record, member=name) for name in ("a.loom", "b.loom", "c.loom")}
    with pytest.raises(MissingFiles, match=r"(?s)3 files.*404.*damaged.*more than one.*DATA_MIRROR") as error:
        fetch(files, tmp_path)
    assert str(error.value).count("b.loom") == 1
    assert {"a.loom", "here"} <= {path.name for path in tmp_path.iterdir()}
    assert {"notes.txt", "looms/d/a.loom"} <= set((tmp_path / "members_found.txt").read_text().split())
    assert missing(files, tmp_path) == {"gone.csv", "b.loom", "c.loom"}

    host.requests.clear()
    fetch(files, tmp_path, ["a.loom"])
    for ask in (lambda: fetch(files, tmp_path, ["b.loom"]), lambda: check_complete(files, tmp_path)):
        with pytest.raises(MissingFiles, match=r"b\.loom"):
            ask()
    for name in ("gone.csv", "b.loom", "c.loom"):
        (tmp_path / name).write_bytes(b"by hand")
    fetch(files, tmp_path)
    assert not host.requests
    assert not missing(files, tmp_path)


def test_a_silent_host_is_waited_for_once(host, tmp_path):
    with socket.socket() as silent:  # ours, and not listening
        silent.bind(("127.0.0.1", 0))
        files = {name: File(url=f"http://127.0.0.1:{silent.getsockname()[1]}/{name}") for name in "abc"}
        with pytest.raises(MissingFiles, match=r"(?s)3 files.*cannot be reached") as error:
            fetch(files, tmp_path)
    assert str(tmp_path) in str(error.value)
    assert host.waits == [1, 2, 4]


@pytest.mark.parametrize("has_loom", [True, False])
def test_a_substitute_is_fetched_only_for_a_file_that_is_absent(host, tmp_path, has_loom):
    record = host.add_record(7, {"all.tar.gz": tar({"a/raw.sd": b"sd", "a.loom" if has_loom else "b": b"x"})})
    files = {
        "a.loom": File(zenodo=record, member="a.loom"),
        "a.sd": File(zenodo=record, member="a/raw.sd", instead_of="a.loom"),
    }
    for names in (None, ["a.loom"], ["a.sd"], None):
        fetch(files, tmp_path, names)
    assert [(tmp_path / name).exists() for name in files] == [has_loom, not has_loom]
    assert len(host.requests) == 2


def test_an_archive_in_the_mirror_serves_when_the_record_cannot_be_listed(host, tmp_path, monkeypatch):
    (mirror := tmp_path / "mirror").mkdir()
    monkeypatch.setenv("DATA_MIRROR", str(mirror))
    files = {name: File(zenodo=f"http://{host.address}/api/records/7", member=name) for name in "ab"}
    with pytest.raises(MissingFiles, match=r"Could not list .*404"):
        fetch(files, tmp_path / "data")
    (mirror / "any name.tar.gz").write_bytes(tar({"x/a": b"a"}))
    (mirror / "b.gz").write_bytes(gzip.compress(b"b"))
    fetch(files, tmp_path / "data")
    assert [(tmp_path / "data" / name).read_bytes() for name in files] == [b"a", b"b"]
