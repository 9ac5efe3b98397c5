"""From the votes of single bases to counts of molecules, at each SNP and in each gene.

A *molecule* is a cell's UMI or, without UMIs, a read pair. It counts once, for the allele that most of its
bases show. A *block* is the SNPs of one gene that are phased together: only within one does "allele A" mean
the same copy of the gene.
"""

import logging
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.chromosomes import plain_chromosome
from analysis.io.genomics.bam.records import BASE_CODES
from analysis.io.genomics.vcf import UNPHASED

log = logging.getLogger(__name__)

PENDING = 1_000_000  # votes that gather before those that no later read can change are counted
#: The SNPs are not phased if more than this share of molecules, of at least so many, show both alleles.
MOST_MIXED, FEWEST_JUDGED = 0.2, 50
_SCATTER = 0x9E3779B97F4A7C15 - 2**64  # an odd number, to spread small indices over all 64 bits


class Sites:
    """SNPs in order of chromosome and position, as arrays."""

    def __init__(self, snps: pd.DataFrame) -> None:
        plain = snps["chromosome"].map(
            {name: plain_chromosome(str(name)) for name in snps["chromosome"].unique()}
        )
        codes, chromosomes = pd.factorize(plain)
        #: Each site's row of `snps`.
        self.rows = np.lexsort((snps["position"], codes))
        ordered, codes = snps.iloc[self.rows], codes[self.rows]
        edges = np.searchsorted(codes, np.arange(len(chromosomes) + 1))
        self.ranges = {name: (edges[k], edges[k + 1]) for k, name in enumerate(chromosomes)}
        self.positions = ordered["position"].to_numpy(np.int64) - 1
        bases = ordered.reindex(columns=["base_a", "base_b", "base_ref"])
        base_codes = [bases[name].map(BASE_CODES).fillna(-1) for name in bases]
        self.bases = np.column_stack(base_codes).astype(np.int8)

        described = ordered.reindex(columns=["gene", "phase_set"])
        #: Each site's gene, as an index into `gene_names`; -1 for none.
        self.genes, self.gene_names = pd.factorize(described["gene"])
        is_phased = described["phase_set"].ne(UNPHASED).to_numpy() & (self.genes >= 0)
        alone = np.where(is_phased, -1, np.arange(len(ordered)))
        keys = pd.DataFrame(
            {"on": codes, "gene": self.genes, "set": pd.factorize(described["phase_set"])[0], "alone": alone}
        )
        self.blocks = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
        self.block_ends = pd.Series(self.positions).groupby(self.blocks).transform("max").to_numpy()


class Votes(NamedTuple):
    """Equally long arrays. `lead` is the bases for allele A less those for B."""

    cell: np.ndarray
    molecule: np.ndarray
    site: np.ndarray
    lead: np.ndarray

    def take(self, rows: np.ndarray) -> "Votes":
        """Some of the votes."""
        return Votes(*(column[rows] for column in self))

    def pooled(self, features: np.ndarray) -> tuple["Votes", np.ndarray]:
        """One vote for each molecule and feature, and the pooled vote that each of these went into."""
        groups, distinct = pd.factorize(
            self.molecule + (features.astype(np.int64) << 32 | self.cell) * _SCATTER
        )
        examples = np.empty(len(distinct), np.intp)
        examples[groups] = np.arange(len(groups))
        leads = np.bincount(groups, self.lead, len(distinct)).astype(np.int32)
        return self.take(examples)._replace(lead=leads), groups


class Tally:
    """Counts of molecules by cell, which grow as votes are added."""

    def __init__(self, sites: Sites) -> None:
        self.sites = sites
        self._pending: list[Votes] = []
        self._room = PENDING
        self._by_site: list[np.ndarray] = []
        self._by_block: list[np.ndarray] = []
        self._spanning = self._mixed = 0  # molecules that show several SNPs of a block; and both alleles

    def add(self, votes: Votes, reached: tuple[int, int, int] | None = None) -> None:
        """Add votes. Of a sorted file, `reached` is the current chromosome's range of sites, and position."""
        self._pending.append(votes.pooled(votes.site)[0])
        self._room -= len(self._pending[-1].site)
        if self._room < 0 and reached:
            first, last, position = reached
            waiting = self._drain()
            is_open = (
                (waiting.site >= first)
                & (waiting.site < last)
                & (self.sites.block_ends[waiting.site] >= position)
            )
            self._count(waiting.take(~is_open))
            self._pending, self._room = [waiting.take(is_open)], max(PENDING, is_open.sum())

    def finish_file(self) -> None:
        """Count every vote that is still pending."""
        if self._pending:
            self._count(self._drain())

    def _drain(self) -> Votes:
        votes, self._pending = Votes(*map(np.concatenate, zip(*self._pending, strict=True))), []
        return votes.pooled(votes.site)[0]

    def _count(self, votes: Votes) -> None:
        votes = votes.take(votes.lead != 0)
        self._by_site.append(np.array([votes.cell, votes.site, votes.lead < 0], np.int32))
        if len(self.sites.gene_names):
            whole, groups = votes.pooled(self.sites.blocks[votes.site])
            shown, for_a = np.bincount(groups), np.bincount(groups, votes.lead > 0)
            self._spanning += int(np.sum(shown > 1))
            self._mixed += int(np.sum((for_a > 0) & (for_a < shown)))
            whole = whole.take(whole.lead != 0)
            self._by_block.append(
                np.array([whole.cell, self.sites.blocks[whole.site], whole.lead < 0], np.int32)
            )

    def by_snp(self, n_cells: int) -> list[sparse.csr_matrix]:
        """Cells x SNPs, in the order given to `Sites`, for alleles A and B."""
        return _matrices(self._by_site, self.sites.rows, (n_cells, len(self.sites.rows)))

    def by_gene(self, n_cells: int) -> tuple[list[sparse.csr_matrix], np.ndarray]:
        """Cells x genes for alleles A and B, from each gene's fullest block; and which sites those hold."""
        entries, blocks = self._by_block, self.sites.blocks
        if self._spanning >= FEWEST_JUDGED and self._mixed > MOST_MIXED * self._spanning:
            log.warning(
                "%.0f%% of the molecules that cover several SNPs show both alleles, so the SNPs are not "
                "phased. Each gene is counted at its best-covered SNP alone.",
                100 * self._mixed / self._spanning,
            )
            entries, blocks = self._by_site, np.arange(len(blocks))
        totals = sum(np.bincount(part[1], minlength=len(blocks)) for part in entries)
        ranked = pd.DataFrame({"gene": self.sites.genes, "block": blocks, "total": np.take(totals, blocks)})
        best = (
            ranked[ranked["gene"] >= 0]
            .sort_values("total", ascending=False, kind="stable")
            .drop_duplicates("gene")
        )
        columns = np.full(len(blocks), -1)
        columns[best["block"]] = best["gene"]
        return _matrices(entries, columns, (n_cells, len(best))), columns[blocks] >= 0


def _matrices(
    entries: list[np.ndarray], columns: np.ndarray, shape: tuple[int, int]
) -> list[sparse.csr_matrix]:
    """Each allele's counts of (cell, feature, allele) entries. A feature's column may be -1, for none."""
    cell, feature, allele = np.concatenate(entries, axis=1)
    column = columns.astype(np.int32)[feature]
    chosen = ((allele == k) & (column >= 0) for k in (0, 1))
    return [
        sparse.csr_matrix((np.ones(rows.sum(), np.int32), (cell[rows], column[rows])), shape)
        for rows in chosen
    ]
