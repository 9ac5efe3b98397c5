"""The parts that the readers of annotations, variants and alignments share."""
