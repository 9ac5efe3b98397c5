"""Compiled passes over sparse allele counts. They know arrays, and no AnnData or DataFrame."""
