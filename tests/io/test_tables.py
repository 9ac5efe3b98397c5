import csv
import gzip
import os

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from analysis import io
from analysis.errors import InputError

CLEAN = "gene,c1,c2,c3\nActb,1200,3,0\nNA,0,12,7\nERCC-00002,230,25,120\nERCC-00003,4,9,0\n"
EXPECTED = pd.DataFrame(
    [[1200, 3, 0], [0, 12, 7], [230, 25, 120], [4, 9, 0]],
    index=["Actb", "NA", "ERCC-00002", "ERCC-00003"],
    columns=["c1", "c2", "c3"],
)
ROWS = [line.split(",") for line in CLEAN.split()]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


def joined(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def assert_table(adata, expected=EXPECTED):
    table = adata.to_df().T
    assert (list(table.index), list(table.columns)) == (list(expected.index), list(expected.columns))
    np.testing.assert_array_equal(table, expected)


FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and a byte-order mark": "\ufeff" + CLEAN.replace(",", ";").replace("\n", "\r\n"),
    "R's write.table": '"c1" "c2" "c3"\n' + joined(([f'"{r[0]}"', *r[1:]] for r in ROWS[1:]), " "),
    "R's write.csv": '"","c1","c2","c3"\n' + joined([f'"{r[0]}"', *r[1:]] for r in ROWS[1:]),
    "one field short": CLEAN.removeprefix("gene,").replace(",", "\t"),
    "row numbers": joined([str(i or ""), *row] for i, row in enumerate(ROWS)),
    "a title": "Counts, run 3\n\n" + CLEAN,
    "a spreadsheet's title and empty cells": "Counts,,,,\n,,,,\n" + CLEAN.replace("\n", ",\n") + ",,,,\n",
    "htseq": CLEAN + "__no_feature,90,91,92\n__ambiguous,1,2,3\n",
    "featureCounts": '# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "a.gtf"\n'
    + "Geneid\tChr\tStart\tEnd\tStrand\tLength\tc1\tc2\tc3\n"
    + joined(([r[0], "1;1", "10;90", "50;120", "+;+", "72", *r[1:]] for r in ROWS[1:]), "\t"),
    "floats": CLEAN.replace("1200", "1.2e3").replace(",3,", ",3.0,"),
    "decimal commas": CLEAN.replace(",", ";").replace("1200", "1.200,0"),
    "other spike spellings": CLEAN.replace("ERCC-00002", "ERCC.00002").replace("ERCC-00003", "gERCC_00003"),
    "cells as rows": joined(zip(*ROWS, strict=True)),
    "a total": CLEAN + "Total,1434,49,127\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_a_count_table_as_people_save_it(saved, form):
    assert_table(io.read_count_table(saved(FORMS[form])))


def test_gzipped_and_h5ad_counts(saved, tmp_path):
    assert_table(io.read_count_table(saved(gzip.compress(CLEAN.encode()), "a.csv.gz")))
    AnnData(np.log1p(EXPECTED.T), layers={"counts": EXPECTED.T.to_numpy()}).write_h5ad(tmp_path / "a.h5ad")
    assert_table(io.read_count_table(tmp_path / "a.h5ad"))


@pytest.mark.parametrize("corner", ["gene", ""])
def test_cells_may_be_numbered(saved, corner):
    read = io.read_count_table(saved(CLEAN.replace("gene,c1,c2,c3", f"{corner},1,2,3")))
    assert_table(read, EXPECTED.set_axis(["1", "2", "3"], axis=1))


@given(
    arrays(int, st.tuples(st.integers(1, 6), st.integers(2, 5)), elements=st.integers(1, 10**6)),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    st.sampled_from(["g", "a,b ", "a;b", 'a"b', "é #"]),
)
def test_whatever_pandas_writes_is_read_back(tmp_path_factory, counts, separator, quoting, stem):
    table = pd.DataFrame(counts).rename(index=lambda i: f"{stem}{i}", columns=lambda j: f"cell {j}")
    table.to_csv(path := tmp_path_factory.mktemp("table") / "a.csv", sep=separator, quoting=quoting)
    assert_table(io.read_count_table(path), table)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("0,12", "0,"), "line 3: the count of 'NA' in cell 'c2' is missing"),
        (CLEAN.replace("0,12", "0,twelve"), "line 3: count 'twelve' is not a number"),
        (CLEAN.replace("0,12", "0,-12"), "negative"),
        (CLEAN.replace("4,9,0", "4,9,0,5,6"), "line 5 has 6 fields"),
        (CLEAN.replace("1200", "1.200"), "may mark decimals or thousands"),
        (CLEAN.replace("1200", '"1,200"'), "may mark decimals or thousands"),
        (CLEAN.replace("c3", "c1"), "two cells are both called 'c1'"),
        (CLEAN.partition("\n")[2], "add a header row"),
        (CLEAN.partition("\n")[0], "no rows"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ((1e6 * EXPECTED / EXPECTED.sum()).to_csv(), "normalised"),
        (np.log1p(EXPECTED).to_csv(), "log-transformed"),
    ],
)
def test_a_faulty_count_table_names_the_cause(saved, text, cause):
    with pytest.raises(InputError, match=f"table.csv: .*{cause}"):
        io.read_count_table(saved(text))


def test_a_pipe_is_refused_rather_than_read_in_part(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="save it to a file"):
        io.read_count_table(tmp_path / "pipe")


def test_collision_corrected_counts_stay_fractional(saved):
    corrected = -256 * np.log1p(-EXPECTED.clip(upper=200).replace(3, 1) / 256)
    np.testing.assert_allclose(io.read_count_table(saved(corrected.to_csv())).to_df().T, corrected)


def test_a_workbook_gives_its_first_table(tmp_path, caplog):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame(["Exported in May"]).to_excel(book, sheet_name="read me", index=False)
        EXPECTED.to_excel(book, sheet_name="counts", startrow=2)
        EXPECTED.T.to_excel(book, sheet_name="notes")
    assert_table(io.read_count_table(tmp_path / "a.xlsx"))
    assert "left out 'notes'" in caplog.text


@pytest.mark.parametrize("name", ["a.csv", "a.rds", "a.parquet", "a.xlsx", "a.h5"])
@pytest.mark.parametrize(
    "content", [gzip.compress(CLEAN.encode(), mtime=0), b"X\n\0\0\0\3\0\4", b"\x89HDF\0\xff"]
)
@pytest.mark.parametrize("read", [io.read_count_table, io.read_labels])
def test_a_binary_file_is_not_told_to_be_saved_as_csv(saved, read, content, name):
    with pytest.raises(InputError, match=r"binary|cannot be read") as refusal:
        read(saved(content, name))
    assert "CSV" not in str(refusal.value)


def test_csv_text_stays_text_in_a_spreadsheet(tmp_path):
    genes = pd.Index(["=1+1", "@SUM(A1)", "Sept2", "2310009E13", "Actb"], name="gene")
    io.write_csv(pd.DataFrame({"value": -1.5, "group": "+ dox"}, index=genes), tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv", dtype=str)
    assert list(table["gene"]) == ["'=1+1", "'@SUM(A1)", "Sept2", "2310009E13", "Actb"]
    assert list(table["gene_as_text"]) == ["'=1+1", "'@SUM(A1)", "'Sept2", "'2310009E13", "Actb"]
    assert (table["value"][0], table["group"][0]) == ("-1.5", "'+ dox")
