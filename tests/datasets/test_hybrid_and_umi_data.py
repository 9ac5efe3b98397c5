"""The loaders of real allele and spike-in counts, against what is known of those cells."""

import pandas as pd
from scipy.stats import spearmanr

from analysis.datasets import hybrids, spike_in


def totals(adata):
    return [int(adata.layers[name].sum()) for name in ("allele_a", "allele_b")]


def test_organoids_show_the_imprinting_of_meg3(shared):
    files = {"b6": "organoid_b6.rda", "total": "organoid_total.rda", "cells": "organoid_cells.xlsx"}
    genes = pd.DataFrame({"symbol": ["Meg3"], "chromosome": ["12"]})
    adata = hybrids.organoids(
        **{key: shared / "mirror" / name for key, name in files.items()}, load=lambda _: genes, genes=""
    )
    assert adata.obs.nunique().to_dict() == {"clone": 4, "cell_type": 5}
    assert adata.layers["allele_b"].min() == 0
    assert sorted(totals(adata[adata.obs["clone"] == "clone4", "Meg3"])) == [16, 2533]
    assert adata.var["chromosome"].value_counts().to_dict() == {"": 1550, "12": 1}


def test_pacinis_cells_express_xist_after_day_0(shared):
    adata = hybrids.pacini(b6=shared / "mirror/pacini_b6.RData", cast=shared / "mirror/pacini_cast.RData")
    assert (adata.var["chromosome"] == "X").sum() == 159
    xist = adata.obs.groupby("day")["xist_umi"].mean()
    assert xist[4] > 10 * xist[0]


def test_spike_in_counts_follow_their_amounts(shared):
    parts = ("genes", "spikes", "spike_info")
    scrbseq = spike_in.scrbseq(**{key: shared / f"mirror/ziegenhain_scrbseq_{key}.rda" for key in parts})
    zeisel = spike_in.zeisel(table=shared / "mirror/zeisel.rda")
    assert (zeisel.obs["condition"] == "pyramidal CA1").sum() == 939
    for adata, shape in ((scrbseq, (42, 92)), (zeisel, (1464, 57))):
        spikes = adata[:, adata.var["molecules"].notna()]
        assert spikes.shape == shape
        assert spearmanr(spikes.X.mean(axis=0), spikes.var["molecules"]).statistic > 0.9
