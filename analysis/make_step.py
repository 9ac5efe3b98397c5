"""How a step that the Makefile runs reports its progress and its failure."""

import logging
import sys
from collections.abc import Callable

from analysis.errors import InputError


def run_step(work: Callable[[], object]) -> int:
    """Do `work` with the package's log on the terminal, and return the exit status."""
    logging.basicConfig(format="%(message)s")
    logging.getLogger("analysis").setLevel(logging.INFO)
    try:
        work()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. The same command goes on from here.", file=sys.stderr)
        return 130
    return 0
