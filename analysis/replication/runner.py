"""Executing notebooks, telling which are out of date, and gathering their claims."""

import os
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.datasets.fetch import MissingFiles
from analysis.errors import InputError
from analysis.replication import claims, verdicts
from analysis.replication.cache import read_record, write_record
from analysis.replication.notebook import RECORD_VARIABLE, NothingToShow
from analysis.replication.study import Study
from analysis.replication.verdicts import Finding

if TYPE_CHECKING:
    from nbformat import NotebookNode

COLUMNS = [
    "claim",
    "published",
    "ours",
    "data",
    "verdict",
    "planted",
    "accepted",
    "source",
    "notebook",
    "id",
    "low",
    "high",
]


def notebooks(study: Study) -> dict[str, Path]:
    """The source of every notebook, by name."""
    return {path.stem: path for path in sorted(study.root.glob("notebooks/*/*.py"))}


def executed(study: Study, name: str) -> Path:
    """Where the executed notebook goes."""
    return study.results / "notebooks" / f"{name}.ipynb"


def _record(study: Study, name: str) -> Path:
    return study.results / "records" / f"{name}.json"


def is_stale(study: Study, name: str) -> bool:
    """Whether the notebook has not run, has lost an output, or read something that has since changed."""
    record = read_record(_record(study, name))
    if record is None:
        return True
    outputs = [executed(study, name), *(study.results / "figures" / figure for figure in record["figures"])]
    return not (all(map(Path.is_file, outputs)) and study.is_current(record["inputs"]))


def run(study: Study, name: str) -> None:
    """Execute a notebook with papermill. One that fails is kept, up to its error, under ``failed/``."""
    # jsonschema would spend most of a second on this parser of addresses, which no notebook needs.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    import nbformat

    from analysis.replication import cells

    start = time.perf_counter()
    source, output, record = notebooks(study)[name], executed(study, name), _record(study, name)
    for figure in (read_record(record) or {}).get("figures", []):
        (study.results / "figures" / figure).unlink(missing_ok=True)
    failed = study.results / "failed" / output.name
    for path in (record, output, failed, study.results / "claims.csv"):
        path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)

    with study.recording() as inputs:
        # The code as it is now, so that an edit during the run counts as a change.
        study.uses_code(source, Path(cells.__file__))
        notebook = cells.read(study, source)
        if any(cell.cell_type == "code" for cell in notebook.cells):
            notebook.cells.append(nbformat.v4.new_code_cell("study.finish()"))
            os.environ[RECORD_VARIABLE] = str(record)
            notebook = _execute(study, notebook, failed)
    made = read_record(record) or {"inputs": {}, "figures": [], "findings": {}}
    write_record(record, **made | {"inputs": made["inputs"] | inputs})
    nbformat.write(notebook, failed)
    failed.replace(output)
    print(f"{name}: done in {time.perf_counter() - start:.0f} s", flush=True)


def _execute(study: Study, notebook: "NotebookNode", path: Path) -> "NotebookNode":
    """The executed notebook without its last cell or, if it has nothing to show, up to where it says so."""
    import nbformat
    import papermill
    from nbclient.exceptions import DeadKernelError
    from traitlets.config import Config

    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this environment's kernel, not one of the user's
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the cores go to other notebooks and to the fits
    os.environ.setdefault("PYTHONWARNINGS", "ignore:IProgress not found")  # progress bars fall back to text
    try:
        with tempfile.TemporaryDirectory() as sockets:
            done = papermill.execute_notebook(
                notebook,
                path,
                parameters={"tier": study.tier, "smoke": study.smoke},
                cwd=study.root,
                progress_bar=False,
                request_save_on_cell_execute=False,
                # Sockets in a private folder: kernels that start together cannot race for a port.
                config=Config(KernelManager={"transport": "ipc", "ip": f"{sockets}/kernel"}),
                # Imports and figures make many objects and little garbage, so the collector can run seldom.
                extra_arguments=["--IPKernelApp.exec_lines=import gc; gc.set_threshold(100_000)"],
                shutdown_kernel="immediate",
            )
        done.cells.pop()
    except DeadKernelError:
        raise InputError(f"The notebook {path.stem} was killed. If memory ran out, try JOBS=1.") from None
    except papermill.PapermillExecutionError as error:
        if error.ename == MissingFiles.__name__:
            print(f"{path.stem}: skipped, as a file is missing", flush=True)
            raise MissingFiles(error.evalue) from None
        if error.ename != NothingToShow.__name__:
            detail = error.evalue if error.ename == InputError.__name__ else "\n".join(error.traceback)
            raise InputError(f"The notebook {path.stem} stopped; see {path}\n{detail}") from None
        done = nbformat.read(path, as_version=4)
        ours = [cell for cell in done.cells if papermill.execute.ERROR_MARKER_TAG not in cell.metadata.tags]
        done.cells = ours[: error.cell_index + 1]
        done.cells[-1].outputs.pop()
    return done


def findings(study: Study) -> dict[str, tuple[list[Finding], str]]:
    """For every claim, our values and the notebook, if any, that gave them."""
    found: dict[str, tuple[list[Finding], str]] = {}
    for name in notebooks(study):
        for claim, values in (read_record(_record(study, name)) or {}).get("findings", {}).items():
            if claim in found:
                raise InputError(f"both {found[claim][1]} and {name} give a value for the claim {claim}")
            found[claim] = [Finding(**value) for value in values], name
    return {claim: found.get(claim, ([], "")) for claim in claims.published()}


def write_claims(study: Study) -> None:
    """Write ``claims.csv`` and print its tally."""
    import pandas as pd

    from analysis.io.results.export import write_csv

    rows = [
        verdicts.row(claims.lookup(claim), found) | {"notebook": name, "id": claim}
        for claim, (found, name) in findings(study).items()
    ]
    path = study.results / "claims.csv"
    table = pd.DataFrame(rows, columns=COLUMNS)
    write_csv(table.assign(**table[["ours", "planted", "low", "high"]].apply(pd.to_numeric)), path)
    tally = ", ".join(f"{count} {verdict}" for verdict, count in Counter(r["verdict"] for r in rows).items())
    print(f"{path.relative_to(study.root)}: {tally}")
