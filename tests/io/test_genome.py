import gzip
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.io import genome

RUNS = st.lists(st.tuples(st.sampled_from("AaTtCGN"), st.integers(1, 60)), min_size=1, max_size=30)


def genes(*rows):
    return pd.DataFrame(rows, columns=["seqname", "start", "end", "strand"])


@given(RUNS, st.data())
def test_counts_equal_a_search_of_the_transcribed_strand(tmp_path_factory, runs, data):
    bases = "".join(base * n for base, n in runs)
    start, end = sorted(data.draw(st.integers(1, len(bases))) for _ in range(2))
    path = tmp_path_factory.mktemp("genome") / "g.fa.gz"
    lines = [">other x", "AAAAAAAA", ">chr1 the one", *re.findall(".{1,7}", bases), ">last", "AAAAAA"]
    path.write_bytes(gzip.compress("\r\n".join(lines).encode()))
    counts = genome.count_tracts(genes(("1", start, end, "+"), ("1", start, end, "-")), path)
    forward = bases[start - 1 : end].upper()
    for row, transcript in enumerate([forward, forward[::-1].translate(str.maketrans("ACGT", "TGCA"))]):
        assert counts.loc[row].tolist() == [len(re.findall(f"A{{{n},}}", transcript)) for n in range(5, 52)]


def test_dmrt3_has_the_authors_counts(shared):
    table = (shared / "mirror" / "human_polya_1100.txt").read_text()
    theirs = re.search(r"^DMRT3 \d+ (.*)$", table, re.MULTILINE)[1].split()
    ours = genome.count_tracts(genes(("chr9", 976655, 991732, "+")), shared / "mirror" / "GRCh38_chr9_1Mb.fa")
    assert ours.loc[0].tolist() == list(map(int, theirs))


def test_a_gene_without_its_sequence_keeps_its_length(tmp_path):
    (tmp_path / "g.fa").write_text(">1\nCAAAAAAC\n")
    records = (f'{name}\t.\tgene\t1\t8\t.\t+\t.\tgene_id "g{name}";\n' for name in "12")
    (tmp_path / "g.gtf").write_text("".join(records))
    table = genome.gene_table(tmp_path / "g.gtf", tmp_path / "g.fa")
    assert table["length"].tolist() == [8, 8]
    assert table["poly_a"].tolist() == [1, pd.NA]


@pytest.mark.parametrize(
    ("text", "message"),
    [(">1\nAAAA\n", "another assembly"), (">ENST1\nAAAA\n", "not the transcripts"), ("AAAA", "not a FASTA")],
)
def test_the_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "g.fa").write_text(text)
    with pytest.raises(InputError, match=rf"g\.fa.*{message}"):
        genome.count_tracts(genes(("1", 1, 9, "+")), tmp_path / "g.fa")
