"""The choice between scnoise's statistics and the papers' own."""

from typing import Literal, get_args

from analysis.errors import InputError

Procedure = Literal["default", "published"]


def is_published(procedure: str) -> bool:
    """Whether `procedure` asks for the papers' own steps. An unknown name is refused."""
    if procedure not in get_args(Procedure):
        raise InputError(f"procedure must be 'default' or 'published', not {procedure!r}")
    return procedure == "published"
