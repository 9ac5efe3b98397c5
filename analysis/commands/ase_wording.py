"""What the report of ``scnoise ase`` says its columns, statuses and methods mean."""

from analysis import __version__
from analysis.ase import AlleleNoise, StochasticASE
from analysis.ase.calls import FRAGILE, TOO_FEW

COLUMNS = {
    "snps_pooled": "SNPs whose counts were pooled; one whose allelic fraction disagrees is left out",
    "cells": "cells with any count",
    "rho": "ρ: 0 if every cell draws on the two alleles alike, 1 if each cell uses only one (95% interval)",
    "null_rho": "the ρ that the null expects of this gene",
    "detectable_rho": "the ρ that these counts would show at P < 0.001 four times in five; empty if none",
    "q_value": "the false discovery rate at which the gene is called stochastic",
    "allelic_fraction": "allele A's share in the average cell (95% interval)",
    "imbalance_q_value": "the false discovery rate at which that share is called a fixed imbalance",
}
NOISE_COLUMNS = {
    "mean_a": "counts of allele A per cell",
    "mean_b": "counts of allele B per cell",
    "bursts_a": "bursts of allele A per mRNA lifetime, if both alleles burst independently with one size "
    "and a molecule gives one UMI (95% interval)",
    "bursts_b": "the same for allele B",
    "shared_cv2": "the noise (CV²) that both alleles share, negative if they exclude each other",
    "allelic_cv2": "the noise (CV²) of each allele alone, beyond sampling",
}
STATUSES = {
    "ok": "tested",
    "no counts": "no cell has a count",
    "one allele only": "the other allele is never seen, so the balance cannot vary",
    TOO_FEW: "three cells or fewer have two or more counts: never called",
    FRAGILE: "significant, but not without its three most telling cells, which may be doublets: not called",
}
CELL_STATUSES = {
    "ok": "used",
    "no counts": "left out",
    "no spike-in counts": "used, with the technical noise of other cells of its library size",
}
ENRICHMENT_COLUMNS = {
    "group": "the cells in which genes were called",
    "members": "tested genes in the set",
    "selected": "called genes in the set",
    "expected": "the number expected of genes of like expression",
    "fold": "selected over expected",
    "q_value": "the false discovery rate at which the set is enriched",
}
#: The two things that may differ between groups, by the prefix of their columns.
EFFECTS = {"fraction": "allelic fraction", "rho": "ρ"}

_NULLS = {
    "expression": "genes of like expression, whose logit ρ was given a law with a centre and spread that "
    "follow the mean count",
    "binomial": "binomial sampling of each cell's UMIs",
    "spike-ins": "technical noise, as estimated from spike-ins following Kim et al. (2015)",
}


def difference_columns(effect: str) -> dict[str, str]:
    """The columns of the differences in one of the `EFFECTS`."""
    return {
        f"{effect}_highest": f"the group with the highest {EFFECTS[effect]}",
        f"{effect}_lowest": "the group with the lowest",
        f"{effect}_change": "the difference between those two",
        f"{effect}_p_value": "the chance of so large a difference among the groups, if there were none",
        f"{effect}_q_value": "the false discovery rate at which the groups are called different",
        f"{effect}_status": "whether the call rests on three cells",
    }


def rule(result: StochasticASE) -> str:
    """When a gene is called."""
    alpha = result.settings["alpha"]
    if result.settings["procedure"] == "published":
        return f"at P < {alpha:g}"
    return f"at a false discovery rate of {100 * alpha:g}%"


def methods(result: StochasticASE, cells: int) -> str:
    """A paragraph on the test of this many cells."""
    text = (
        f"Allelic {'UMI' if result.settings['kind'] == 'umi' else 'read'} counts in {cells:,} cells were "
        f"analysed with scnoise {__version__}. Each cell's split between the alleles was modelled as "
        "beta-binomial with correlation ρ. Variation in allelic balance between cells was tested against "
        f"{_NULLS[result.null]}. Calls were made {rule(result)}; q-values follow Benjamini & Hochberg (1995)."
    )
    if result.settings["procedure"] == "published":
        return f"{text} The null model, the statistic and the rule for genes were the paper's."
    if isinstance(result.noise, AlleleNoise) and result.noise.feature_factor > 1:
        text += " The counts that a molecule yields were raised to those of rarely detected genes."
    if result.genes is not None:
        text += " A gene's SNPs were pooled by taking, in each cell, the SNP with the most counts."
    return f"{text} A call was withheld if it depended on three cells."
