"""Chromosome names, as different sources spell them."""

_HUMAN = [*map(str, range(1, 23)), "X", "Y"]
_MOUSE = [*map(str, range(1, 20)), "X", "Y"]
_SYNONYMS = {
    **{f"NC_{number:06}": name for number, name in enumerate(_HUMAN, start=1)},
    **{f"NC_{number:06}": name for number, name in enumerate(_MOUSE, start=67)},
    **dict.fromkeys(["M", "NC_012920", "NC_005089"], "MT"),
}


def plain_chromosome(name: str) -> str:
    """The name as Ensembl has it. UCSC's ``chrX`` is ``X``, and so are RefSeq's for human and mouse."""
    name = name.upper().removeprefix("CHR")
    return _SYNONYMS.get(name.partition(".")[0], name)
