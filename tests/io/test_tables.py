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


@pytest.mark.parametrize(
    "text",
    [
        "id,molecules\nERCC-00002,5419.5\nERCC-00003,0.25\nERCC-00004,30\n",
        "Spike-ins\nMolecules per cell;Spike\n5419,5;ERCC.00002\n0,25;ERCC_00003\n30;gERCC-00004\n",
        "ERCC-00002 5419.5\nERCC-00003 0.25\nERCC-00004 30\n",
    ],
)
def test_spikes_are_matched_and_absent_ones_count_as_zero(saved, text):
    adata = io.with_spikes(io.read_count_table(saved(CLEAN)), io.read_spikes(saved(text, "spikes.txt")))
    np.testing.assert_array_equal(adata.var["molecules"], [np.nan, np.nan, 5419.5, 0.25, 30])
    assert_table(adata, EXPECTED.reindex([*EXPECTED.index, "ERCC-00004"], fill_value=0))


def test_the_vendors_ercc_table(shared):
    path = shared / "mirror" / "ercc_concentrations.txt"
    spikes = io.read_spikes(path, mix=2, volume=0.5, dilution=40_000)
    assert len(spikes) == 92
    assert spikes.loc["ERCC-00130", "molecules"] == pytest.approx(7500e-18 * 6.02214076e23 * 0.5 / 40_000)
    with pytest.raises(InputError, match="--volume and --dilution are all needed"):
        io.read_spikes(path, mix=1)


def test_spikes_that_are_not_in_the_counts(saved):
    spikes = io.read_spikes(saved("id,molecules\nSIRV1,5\nSIRV2,50\n", "spikes.csv"))
    with pytest.raises(InputError, match="none of the spike-ins"):
        io.with_spikes(io.read_count_table(saved(CLEAN)), spikes)


def test_allele_tables_are_aligned_by_name(saved):
    other = (EXPECTED + 1).iloc[:0:-1, ::-1]
    alleles = io.read_alleles(saved(CLEAN), saved(other.to_csv(), "b.csv"))
    np.testing.assert_array_equal(alleles.to_df("allele_a").T, EXPECTED)
    np.testing.assert_array_equal(
        alleles.to_df("allele_b").T, (EXPECTED.to_numpy() + 1) * [[0], [1], [1], [1]]
    )
    with pytest.raises(InputError, match="only 0 cells in common"):
        io.read_alleles(saved(CLEAN), saved(other.add_suffix("_b").to_csv(), "b.csv"))
    with pytest.raises(InputError, match="the same counts"):
        io.read_alleles(saved(CLEAN), saved(CLEAN, "b.csv"))


def test_csv_text_stays_text_in_a_spreadsheet(tmp_path):
    genes = pd.Index(["=1+1", "@SUM(A1)", "Sept2", "2310009E13", "Actb"], name="gene")
    io.write_csv(pd.DataFrame({"value": -1.5, "group": "+ dox"}, index=genes), tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv", dtype=str)
    assert list(table["gene"]) == ["'=1+1", "'@SUM(A1)", "Sept2", "2310009E13", "Actb"]
    assert list(table["gene_as_text"]) == ["'=1+1", "'@SUM(A1)", "'Sept2", "'2310009E13", "Actb"]
    assert (table["value"][0], table["group"][0]) == ("-1.5", "'+ dox")
