"""The steps of a fit: the sampling point that all genes share, and each gene at that point."""
