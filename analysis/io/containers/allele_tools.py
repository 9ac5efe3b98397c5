"""Allele counts as cellsnp-lite and vartrix write them: two SNPs x cells matrices and lists of names."""

from pathlib import Path

import pandas as pd
from anndata import AnnData
from scipy import io

from analysis.errors import InputError
from analysis.io import names
from analysis.io.containers.matrix_market import existing, read_matrix, read_names
from analysis.io.containers.values import check_counts
from analysis.io.files import extension, open_text, reading

CELLSNP = ("cellSNP.tag.AD.mtx", "cellSNP.tag.DP.mtx")  # the alternative allele, and both together


def find_matrices(folder: Path) -> tuple[Path, Path]:
    """cellsnp-lite's AD and DP, or vartrix's reference and alternative counts."""
    alternative, depth = (existing(folder, name) for name in CELLSNP)
    if alternative and depth:
        return alternative, depth
    matrices = sorted(folder.glob("*.mtx*"), key=lambda path: "ref" not in path.name.lower())
    if len(matrices) == 2 and ["ref" in path.name.lower() for path in matrices] == [True, False]:
        return matrices[0], matrices[1]
    raise InputError(
        "holds neither cellsnp-lite's AD and DP matrices nor vartrix's two (from --scoring-method "
        "coverage, one with 'ref' in its name). Name the two files; its matrices are "
        + names.listed(path.name for path in matrices)
    )


def name_files(matrix: Path) -> tuple[Path, Path]:
    """The list of cells and the VCF or list of SNPs beside a matrix that have as many entries as it has."""
    with reading(matrix):
        snps, cells = io.mminfo(matrix)[:2]
        files = [path for path in sorted(matrix.parent.iterdir()) if path.is_file()]
        texts = [path for path in files if extension(path) in (".tsv", ".txt", ".csv")]
        cell_lists = [
            path for path in texts if "barcode" in path.name.lower() or "samples" in path.name.lower()
        ]
        snp_lists = [path for path in files if extension(path) == ".vcf"]
        snp_lists = [path for path in snp_lists if path.name.startswith("cellSNP.base")] or snp_lists
        snp_lists = snp_lists or [path for path in texts if "variant" in path.name.lower()]
        return _only(cell_lists, cells, "cells (barcodes.tsv)"), _only(snp_lists, snps, "SNPs (the VCF)")


def _records(path: Path) -> list[list[str]]:
    with reading(path), open_text(path) as stream:
        return [
            line.strip().split("\t", 2)[:2] for line in stream if line.strip() and not line.startswith("#")
        ]


def _only(candidates: list[Path], entries: int, what: str) -> Path:
    fitting = [(path, records) for path in candidates if len(records := _records(path)) == entries]
    if not fitting:
        raise InputError(f"has no names: put the file that lists its {entries:,} {what} beside it")
    if any(records != fitting[0][1] for _, records in fitting):
        raise InputError(
            f"its {what} could be those of {names.listed(p.name for p, _ in fitting)}; keep only one"
        )
    return fitting[0][0]


def read_allele_matrix(path: Path) -> AnnData:
    """Cells x SNPs, with the counts in ``X``. SNPs from a VCF are named ``chromosome:position``."""
    cell_list, snp_list = name_files(path)
    cells, records = read_names(cell_list).index, _records(snp_list)
    var = pd.DataFrame(index=names.made_unique(map(":".join, records), "SNPs"))
    with reading(path):
        if extension(snp_list) == ".vcf":
            var["chromosome"] = [chromosome for chromosome, _ in records]
            var["position"] = [int(position) for _, position in records]
        counts = read_matrix(path, len(cells), len(var), genes_first=True).tocsr()
        if check_counts(counts, "the matrix"):
            raise InputError("holds fractions, not counts; run vartrix with --scoring-method coverage")
    counts.eliminate_zeros()
    return AnnData(counts, obs=pd.DataFrame(index=names.made_unique(cells, "barcodes")), var=var)
