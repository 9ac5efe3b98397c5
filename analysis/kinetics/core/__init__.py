"""The compiled likelihood, optimiser and scan. It knows arrays, and no AnnData or DataFrame.

``docs/likelihood.md`` derives what it computes.
"""
