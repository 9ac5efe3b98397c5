"""What is left of a tier when some of its files are missing."""

from typing import Any

from analysis.datasets.manifest import Contrast, Tier


def is_complete(tier: Tier, name: str, missing: set[str]) -> bool:
    """Whether a data set has all its files, as have the data sets that its options name."""
    entry = tier.datasets[name]
    others = [other for other in tier.datasets if other != name and other in entry.options.values()]
    return missing.isdisjoint(entry.files.values()) and all(
        is_complete(tier, other, missing) for other in others
    )


def filled(tier: Tier, role: str, missing: set[str]) -> Any:
    """What fills a role, without the data sets that lack a file. A pair goes if either of its two does."""
    value = getattr(tier.roles, role)
    if not (value and missing) or role == "example_genes":
        return value

    def has(*names: str | None) -> bool:
        return all(is_complete(tier, name, missing) for name in names if name)

    if isinstance(value, str):
        return value if has(value) else None
    if isinstance(value, Contrast):
        left = [name for name in value.datasets if has(name, tier.datasets[name].cell_types_from)]
        enough = len(left) >= (2 if role == "replicated_cell_types" else 1)
        return value.model_copy(update={"datasets": left}) if enough else None
    return [entry for entry in value if (has(entry) if isinstance(entry, str) else has(*entry))]
