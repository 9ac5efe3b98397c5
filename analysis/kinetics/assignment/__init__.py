"""Assigning cells to clusters by the likelihood of their counts."""
