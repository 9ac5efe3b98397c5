"""Gene lengths and cell labels, and how they are matched to the counts."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from analysis import io
from analysis.errors import InputError

IDS = ["ENSMUSG00000029580", "ENSMUSG00000026276", "ENSMUSG00000086503"]
GENES = list(zip(IDS, ["Actb", "Sept2", "Nkx2-1"], [1001, 5001, 9001], [4640, 35211, 31861], strict=True))
SPANS = [3640, 30211, 22861]


def each(template):
    return "".join(template.format(id=i, name=n, start=a, end=b, span=b - a + 1) for i, n, a, b in GENES)


TABLES = {
    "genes.gtf": "#!genome-build\n"
    + each('1\tx\tgene\t{start}\t{end}\t.\t+\t.\tgene_id "{id}.4"; gene_name "{name}";\n'),
    "exons.gtf": each('1\tx\texon\t{start}\t{start}\t.\t+\t.\tgene_id "{id}"; gene_name "{name}";\n')
    + each('1\tx\texon\t{end}\t{end}\t.\t+\t.\tgene_id "{id}"; gene_name "{name}";\n'),
    "genes.gff3": "##gff-version 3\n"
    + each(
        "1\tx\tgene\t{start}\t{end}\t.\t+\t.\tID=gene:{id};Name={name}\n1\tx\tmRNA\t1\t2\t.\t+\t.\tID=t\n"
    ),
    "mart.txt": "Gene stable ID\tGene name\tTranscript length\tGene start (bp)\tGene end (bp)\n"
    + each("{id}\t{name}\t900\t{start}\t{end}\n{id}\t{name}\t1200\t{start}\t{end}\n"),
    "named.csv": "Lengths, mouse\nSymbol;LENGTH;Accession\n" + each("{name};{span:,};{id}\n"),
}


def genes(names, **columns):
    return AnnData(obs=pd.DataFrame(index=["c"]), var=pd.DataFrame(columns, index=names))


def lengths_of(adata, folder, text, name="lengths.csv", **options):
    (folder / name).write_text(text)
    io.attach_lengths(adata, io.read_lengths(folder / name), **options)
    return adata.var["length"].tolist()


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("names", [IDS, [f"{i}.12" for i in IDS], ["Actb", "Sept2", "Nkx2-1"]])
def test_any_table_matches_any_kind_of_name(tmp_path, name, names):
    assert lengths_of(genes(names), tmp_path, TABLES[name], name) == SPANS


@pytest.mark.parametrize("header", ["", "gene\tlength\n", '"x"\n', "\t0\n", "My genes\ngene\tbp\n"])
def test_two_columns(tmp_path, header):
    adata = genes(IDS, symbol=["Actb", "Sept2", "Nkx2-1"])
    assert lengths_of(adata, tmp_path, header + each("{name}\t{span}\n")) == SPANS


def test_a_symbol_with_two_lengths_gets_none_and_a_repeat_gets_its_stems(tmp_path):
    found = lengths_of(
        genes(["Actb", "Actb-1", "Sept2", "Nkx2-1"]), tmp_path, each("{name},{span}\n") + "Sept2,999\n"
    )
    np.testing.assert_array_equal(found, [3640, 3640, np.nan, 22861])


def test_the_authors_table(shared):
    table = io.read_lengths(shared / "mirror" / "human_polya_1100.txt", min_run=6).set_index("symbol")
    assert table.loc["TNMD", ["length", "poly_a"]].tolist() == [111385, 23]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (each("{name},{span}\n").upper(), "another species"),
        ("gene,Transcript length (including UTRs and CDS)\n" + each("{name},900\n"), "transcript lengths"),
        ("gene,length\nActb,3.6\nSept2,30.2\nNkx2-1,22.9\n", "base pairs"),
        (
            "gene,length\nActb,#DIV/0!\nSept2,30211\nNkx2-1,22861\n",
            "line 2: length '#DIV/0!' is not a number",
        ),
        ("gene,length\nActb,3640\nSept2,-5\n", "line 3: a length of -5"),
    ],
)
def test_wrong_lengths_are_noticed(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        lengths_of(genes(["Actb", "Sept2", "Nkx2-1"]), tmp_path, text)


def test_unlabelled_transcript_lengths_are_noticed(tmp_path):
    table = pd.Series(np.random.default_rng(0).lognormal(7.8, 0.7, 500).round()).add_prefix("g")
    with pytest.raises(InputError, match="look like transcript lengths"):
        lengths_of(genes(table.index), tmp_path, table.to_csv())
    assert lengths_of(genes(table.index), tmp_path, table.to_csv(), compact_genome=True) == table.tolist()


BARCODES = ["".join(bases) for bases in np.random.default_rng(0).choice(list("ACGT"), (400, 16))]


def labelled(folder, cells, rows, header="barcode,type\n"):
    (folder / "labels.csv").write_text(header + "".join(f"{cell},{label}\n" for cell, label in rows))
    adata = AnnData(obs=pd.DataFrame(index=cells))
    io.attach_labels(adata, io.read_labels(folder / "labels.csv"))
    return adata.obs.iloc[:, 0].fillna("?").tolist()


@pytest.mark.parametrize("ours", ["{}", "{}-1", "sample:{}x"])
@pytest.mark.parametrize("theirs", ["{}", "{}-1", "{}.1", "{}-1L8TX_181211_01_G12", "pbmc_{}-1"])
@pytest.mark.parametrize("header", ["barcode,type\n", "", "Cell types\n\n,type\n"])
def test_barcodes_match_whatever_is_around_them(tmp_path, ours, theirs, header):
    rows = [(theirs.format(BARCODES[i]), f"t{i}") for i in (2, 0, 1, 7)]
    assert labelled(tmp_path, [ours.format(b) for b in BARCODES[:4]], rows, header) == ["t0", "t1", "t2", "?"]


def test_a_barcode_from_another_library_does_not_lend_its_label(tmp_path):
    rows = [(f"{b}-1", "other") for b in BARCODES[97:300]] + [(f"{b}-2", "own") for b in BARCODES[:99]]
    assert labelled(tmp_path, BARCODES[:100], rows) == ["own"] * 99 + ["?"]


def test_libraries_are_paired_across_spellings(tmp_path):
    libraries = {"a": BARCODES[:101], "b": BARCODES[100:200]}
    cells = [f"{name}:{b}x" for name, barcodes in libraries.items() for b in barcodes]
    rows = [(f"{b}-{n}", name) for n, (name, barcodes) in enumerate(libraries.items()) for b in barcodes]
    assert labelled(tmp_path, cells, rows) == ["a"] * 101 + ["b"] * 100


def test_labels_that_differ_in_case_are_one_group(tmp_path):
    rows = zip(["c1", "c2", "c3", "c4"], ["T cell", "t  cell", "T cell", "NA"], strict=True)
    assert labelled(tmp_path, ["c1", "c2", "c3", "c4"], rows) == ["T cell"] * 3 + ["?"]


@pytest.mark.parametrize(
    "labels",
    [
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb"],
        ["Notch/Notch", "Notch/notch", "null"],
        ["0.0", "1.0", "-dox"],
    ],
)
def test_labels_are_not_rewritten(tmp_path, labels):
    assert labelled(tmp_path, BARCODES[:3], zip(BARCODES, labels, strict=False)) == labels


@pytest.mark.parametrize("shared", [3, 30, 60])
@pytest.mark.parametrize("own", [1, 2])
def test_one_librarys_table_labels_only_its_own_cells_of_an_aggregate(tmp_path, own, shared):
    cells = [f"{b}-{own}" for b in BARCODES[:100]] + [f"{b}-{3 - own}" for b in BARCODES[100 - shared : 250]]
    found = labelled(tmp_path, cells, [(f"{b}-1", "own") for b in BARCODES[:100]])
    assert found == ["own"] * 100 + ["?"] * (150 + shared)


@pytest.mark.parametrize(
    "text",
    [
        "type,well\nT,c1\nB,c2\nT,c3\ntotal,c4\ntotal,c5\n",
        ",type,well\n1,T,c1\n2,B,c2\n3,T,c3\n4,total,c4\n5,total,c5\n",
        "cell,type,well\nx1,T,c1\nx2,B,c2\nx3,T,c3\nx4,total,c4\nx5,total,c5\n",
    ],
)
def test_the_column_that_matches_the_counts_names_the_cells(tmp_path, text):
    assert labelled(tmp_path, ["c3", "c2", "c5"], [], header=text) == ["T", "B", "total"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(b, "T") for b in BARCODES[100:]], "only 0 of 100 cells"),
        ([(b, "T") for b in BARCODES[98:]], "only 0 of 100 cells"),
        ([(f"{b}-{n}", n) for b in BARCODES[:100] for n in (1, 2)], "several libraries"),
        ([(BARCODES[0], "T"), (BARCODES[0], "B")], "line 3: .* listed again"),
    ],
)
def test_labels_that_cannot_be_matched(tmp_path, rows, cause):
    with pytest.raises(InputError, match=cause):
        labelled(tmp_path, BARCODES[:100], rows)


def test_real_allen_labels_come_from_the_looms_own_library(shared):
    adata = io.read_counts(shared / "mirror" / "allen_C01_glutamatergic.loom")
    io.attach_labels(adata, io.read_labels(path := shared / "mirror" / "allen_cluster_membership.csv"))
    table = pd.read_csv(path, index_col=0, dtype=str)["x"]
    own = table[table.index.str.endswith("181211_01_C01")].rename(lambda name: name[:16])
    assert adata.obs["x"].tolist() == own[adata.obs_names].tolist()
