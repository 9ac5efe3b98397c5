"""Technical and biological noise in single-cell RNA-seq."""

__version__ = "0.2.0"
