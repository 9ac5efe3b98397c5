"""Effect sizes with intervals: how unequal a feature's alleles are, and how that varies between cells."""
