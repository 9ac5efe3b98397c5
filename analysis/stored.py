"""The names under which results are stored. A tag never changes, wherever its class moves."""

from collections.abc import Callable
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)
Migration = Callable[[dict[str, Any]], dict[str, Any]]

CLASSES: dict[str, type] = {}
TAGS: dict[type, str] = {}
FROM_FORMAT_1: dict[str, Migration] = {}


def stored(tag: str, *, from_format_1: Migration | None = None) -> Callable[[Class], Class]:
    """Let `analysis.io.save` store a dataclass.

    Parameters
    ----------
    tag
        ``package.Name``, where importing ``analysis.package`` defines the class.
    from_format_1
        Turns the fields that format 1 stored into today's, if defaults for the new ones are not enough.
    """

    def register(cls: Class) -> Class:
        CLASSES[tag], TAGS[cls] = cls, tag
        if from_format_1:
            FROM_FORMAT_1[tag] = from_format_1
        return cls

    return register
