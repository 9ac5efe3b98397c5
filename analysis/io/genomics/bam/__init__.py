"""The bases that aligned reads show at SNPs. htslib opens the files, and compiled code walks the records."""
