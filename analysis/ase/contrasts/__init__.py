"""Differences in allelic fraction and in ρ between groups of cells."""
