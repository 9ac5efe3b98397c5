"""From an AnnData to histograms: margins, the choice of genes, size factors and strata of cells."""
