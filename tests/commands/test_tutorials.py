"""Every command and every line of Python in the tutorials, run as it is written."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

DOCS = Path(__file__).parents[2] / "docs"


def write_alignments():
    """The user's own files that the tutorial names: one SNP, read three times in each of two cells."""
    pysam = pytest.importorskip("pysam")
    columns = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
    Path("snps.vcf").write_text(f"##fileformat=VCFv4.2\n{columns}1\t510\t.\tA\tG\t.\tPASS\t.\n")
    Path("genes.gtf").write_text('1\tx\texon\t1\t2000\t.\t+\t.\tgene_id "G1"; transcript_id "T1";\n')
    for name, bases in (("cell1", "AAG"), ("cell2", "GGG")):
        with pysam.AlignmentFile(f"{name}.bam", "wb", reference_names=["1"], reference_lengths=[5000]) as bam:
            for number, base in enumerate(bases):
                line = f"r{number}\t0\t1\t501\t60\t20M\t*\t0\t0\t{'C' * 9}{base}{'C' * 10}\t{'I' * 20}"
                bam.write(pysam.AlignedSegment.fromstring(line, bam.header))


@pytest.mark.parametrize("page", ["tutorial_kinetics", "tutorial_decomposition", "tutorial_ase"])
def test_tutorial(scnoise, tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    text = (DOCS / f"{page}.md").read_text()
    if "cell1.bam" in text:
        write_alignments()
    blocks = re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)
    assert {language for language, _ in blocks} == {"bash", "python"}
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        for line in code.replace("\\\n", "").splitlines():
            program, *words = shlex.split(line)
            assert (program, scnoise(*words)) == ("scnoise", 0)
    for path in re.findall(r"`(\w+/\w+\.(?:csv|html))`", text):
        assert Path(path).is_file()
    if "cell1.bam" in text:
        counts = [pd.read_csv(f"counted/allele_{x}.csv", index_col=0).loc["1:510"].tolist() for x in "ab"]
        assert counts == [[2, 0], [1, 3]]


def test_the_commands_that_simulate_prints_run(scnoise, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert scnoise("simulate", "--genes", 20, "--cells", 300, "--out", "my $files") == 0
    lines = [line for line in capsys.readouterr().out.splitlines() if line.startswith("scnoise ")]
    assert [line.split()[1] for line in lines] == ["fit", "compare", "decompose", "ase"]
    assert [scnoise(*shlex.split(line)[1:]) for line in lines] == [0] * 4
