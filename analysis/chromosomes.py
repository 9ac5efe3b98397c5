"""Chromosome names, as different sources spell them."""


def plain_chromosome(name: str) -> str:
    """The name as Ensembl has it: ``chrX`` is ``X``, and ``chrM`` is ``MT``."""
    name = name.upper().removeprefix("CHR")
    return "MT" if name == "M" else name
