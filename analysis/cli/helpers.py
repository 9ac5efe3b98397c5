"""Kinds of argument that several commands have."""

import argparse
import math
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any


class Parser(argparse.ArgumentParser):
    """Takes words such as ``-dox`` and ``-/-`` for values, since every option but ``-h`` has two dashes."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("type", None, lambda word: re.sub("^ -", "-", word))

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Parse, with a space before each such word: argparse takes it for a value, and the type drops it."""
        words = sys.argv[1:] if args is None else args
        return super().parse_known_args([re.sub("^-(?!-|h$)", " -", word) for word in words], namespace)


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


def add_computing(parser: argparse.ArgumentParser) -> None:
    """The options that `analysis.commands.job.Job.running` reads."""
    add = parser.add_argument_group("computing").add_argument
    add("--jobs", metavar="N", type=number(int, 1), help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler (needs the 'cluster' extra)")
