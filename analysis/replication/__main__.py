"""The commands that the Makefile runs."""

import argparse
import sys
from contextlib import nullcontext, suppress

from analysis.datasets.fetch import MissingFiles
from analysis.make_step import run_step
from analysis.replication import Study, runner


def main(argv: list[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    parser = argparse.ArgumentParser(prog="python -m analysis.replication", description=__doc__)
    parser.add_argument(
        "command", choices=["fetch", "stale", "run", "claims", "missing", "site", "figures", "counts"]
    )
    parser.add_argument("name", nargs="?", default="", help="the notebook to run, or the data set to count")
    parser.add_argument("--tier", default="demo")
    parser.add_argument("--smoke", action="store_true")
    parser.add_argument("--keep-going", action="store_true", help="say nothing of missing files")
    args = parser.parse_intermixed_args(argv)

    def work() -> None:
        with suppress(MissingFiles) if args.keep_going else nullcontext():
            _run(Study(args.tier, args.smoke), args.command, args.name)

    return run_step(work)


def _run(study: Study, command: str, name: str) -> None:
    match command:
        case "fetch":
            study.fetch()
        case "stale":
            # While a file is missing Make must fetch again, and only then can `run` tell what has changed.
            print(
                *(name for name in runner.notebooks(study) if study.missing() or runner.is_stale(study, name))
            )
        case "run":
            if not study.missing() or runner.is_stale(study, name):
                runner.run(study, name)
        case "claims":
            runner.write_claims(study)
            study.check_complete()
        case "missing":
            study.check_complete()
        case "site":
            from analysis.replication.site import build

            build(study)
        case "figures":
            from analysis.replication.site import copy_figures

            copy_figures(study)
        case "counts":
            from analysis.datasets import reads

            reads.rebuild(study.manifest, study.tier, name, study.root / "data")


if __name__ == "__main__":
    sys.exit(main())
