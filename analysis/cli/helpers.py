"""Kinds of argument that several commands have."""

import argparse
import math
from collections.abc import Callable, Sequence
from typing import Any


def number(kind: type, low: float = -math.inf, *words: str) -> Callable[[str], Any]:
    """A parser of finite numbers of at least `low`, and of `words`."""

    def parse(text: str) -> Any:
        if text.lower() in words:
            return text.lower()
        try:
            if math.isfinite(value := kind(text)) and value >= low:
                return value
        except (ValueError, OverflowError):
            pass
        wanted = ("a whole number" if kind is int else "a number") + f" of at least {low}" * (low > -math.inf)
        raise argparse.ArgumentTypeError(f"expected {' or '.join((wanted, *words))}, not {text!r}")

    return parse


def choice(add: Callable[..., Any], flag: str, choices: Sequence[str], text: str) -> None:
    """An option whose default is its first choice."""
    add(flag, type=str.lower, choices=choices, default=choices[0], help=f"{text} (default: %(default)s)")
