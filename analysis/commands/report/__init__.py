"""A command's ``report.html``: one file, with everything inside that it needs."""

from analysis.commands.report.charts import GeneBars, GeneDots
from analysis.commands.report.figures import Panel
from analysis.commands.report.page import Report

__all__ = ["BENJAMINI", "GORIN", "KIM", "GeneBars", "GeneDots", "Panel", "Report"]

GORIN = (
    "Gorin G, Pachter L (2023). Length biases in single-cell RNA sequencing of pre-mRNA. "
    "Biophysical Reports 3, 100097. doi:10.1016/j.bpr.2022.100097"
)
KIM = (
    "Kim JK, Kolodziejczyk AA, Ilicic T, Teichmann SA, Marioni JC (2015). Characterizing noise structure in "
    "single-cell RNA-seq distinguishes genuine from technical stochastic allelic expression. "
    "Nature Communications 6, 8687. doi:10.1038/ncomms9687"
)
BENJAMINI = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach "
    "to multiple testing. Journal of the Royal Statistical Society B 57, 289–300."
)
