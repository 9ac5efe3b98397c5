import importlib
import inspect
import re

import pandas as pd
import pytest

from analysis.datasets.manifest import MANIFEST, read_manifest
from analysis.errors import InputError
from analysis.replication import Study
from tests.project import ROOT

SHIPPED = read_manifest(ROOT)
SMALL = """\
format_version: 1
tiers:
  mine:
    files:
      a.loom: {url: "https://example.org/a", checksum: "md5:0123456789abcdef0123456789abcdef"}
    datasets:
      a: {files: {counts: a.loom}, batch: b}
    roles: {showcase: a}
"""


def test_every_entry_suits_its_loader_and_names_listed_files():
    for tier in SHIPPED.tiers.values():
        for entry in tier.datasets.values():
            module, function = entry.loader.split(".")
            signature = inspect.signature(
                getattr(importlib.import_module(f"analysis.datasets.{module}"), function)
            )
            given = {"load": None} if "load" in signature.parameters else {}
            signature.bind(**given, **entry.files, **entry.options | entry.smoke_options)
            assert {*entry.files.values(), entry.authors_fit} <= {*tier.files, None}


def test_the_demo_tier_is_simulated_throughout_and_the_others_nowhere():
    for name in ("demo", "sample", "paper"):
        assert {entry.simulated for entry in SHIPPED.tiers[name].datasets.values()} == {name == "demo"}


def test_the_sample_tier_is_the_mirror(shared):
    if not (indexes := list((shared / "mirror").glob("index*.csv"))):
        pytest.skip("needs the mirror's own lists of its files")
    index = pd.concat(map(pd.read_csv, indexes))
    expected = {row.name: (row.url, f"sha256:{row.sha256}", row.bytes) for row in index.itertuples()}
    assert {
        name: (f.url, f.checksum, f.bytes) for name, f in SHIPPED.tiers["sample"].files.items()
    } == expected


def test_the_commented_tier_works_once_uncommented(tmp_path):
    head, marker, tail = (ROOT / MANIFEST).read_text().partition("  # mine:")
    (tmp_path / MANIFEST).write_text(head + re.sub(r"(?m)^  # ", "  ", marker + tail))
    assert Study("mine", root=tmp_path).batches() == {"mine": ["my_cells"]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("showcase: a", "showcase: z", "showcase names 'z'"),
        ("showcase", "showcsae", "roles > showcsae: unknown key"),
        (", batch: b", "", "give a a batch"),
        ("md5:0123", "md5:123", "a.loom > checksum"),
        ("url:", "zenodo:", "member goes with"),
        ("  a.loom:", "  ../a.loom:", "letters, digits"),
        ("    roles", "      a: {}\n    roles", "'a' is given twice"),
        ("    datasets", "\tdatasets", "line 6"),
        ("format_version: 1", "format_version: 2", "format_version"),
        (SMALL, "", "top level"),
    ],
)
def test_a_mistake_is_named(tmp_path, old, new, message):
    (tmp_path / MANIFEST).write_text(SMALL.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_manifest(tmp_path)


def test_capitals_blanks_and_quoted_numbers_change_nothing(tmp_path):
    def read(text):
        (tmp_path / MANIFEST).write_text(text, encoding="utf-8-sig", newline="\r\n")
        return read_manifest(tmp_path)

    typed = SMALL.replace("batch: b", "batch: b, chemistry: V3").replace("abcdef", "ABCDEF")
    typed = typed.replace("version: 1", 'version: "1"') + "    description:\n    settings:\n"
    assert read(typed) == read(SMALL.replace("batch: b", "batch: b, chemistry: v3"))


def test_an_unknown_tier_is_not_replaced_by_another():
    with pytest.raises(InputError, match="no tier 'Sample'; it has demo, sample, paper"):
        Study("Sample", root=ROOT)
