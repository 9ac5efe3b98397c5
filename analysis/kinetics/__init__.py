"""Gorin & Pachter 2023: transcription kinetics from spliced and unspliced counts."""
