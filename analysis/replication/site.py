"""The static site: the claims, then the executed notebooks, the manual and the API reference."""

import html
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import nbformat
from sphinx.cmd.build import build_main

from analysis.errors import InputError
from analysis.replication import claims, runner
from analysis.replication.sources import PACKAGE
from analysis.replication.study import Study


def build(study: Study) -> None:
    """Write ``results/<tier>/site`` from the notebooks as they were last executed."""
    site = study.results / "site"
    with tempfile.TemporaryDirectory(dir=study.results, prefix=".site.") as scratch:
        source = Path(scratch) / "source"
        shutil.copytree(PACKAGE.parent / "docs", source / "manual")
        chapters: dict[str, list[str]] = {title: [] for title in claims.PAPERS.values()}
        for name, path in runner.notebooks(study).items():
            _copy_notebook(runner.executed(study, name), source / f"{name}.ipynb")
            chapters.setdefault(claims.PAPERS.get(path.parent.name, path.parent.name), []).append(name)
        # The manual's own index gives the order of its pages.
        linked = re.findall(r"\]\((\w+)\.md\)", (source / "manual" / "index.md").read_text(encoding="utf-8"))
        pages = dict.fromkeys(["index", *linked, *sorted(path.stem for path in source.glob("manual/*.md"))])
        chapters["Manual"] = [f"manual/{page}" for page in pages if page != "api"]
        chapters["Reference"] = ["manual/api"]
        (source / "index.md").write_text(front_page(study, chapters), encoding="utf-8")
        built = Path(scratch) / "html"
        folders = ["-c", source / "manual", "-d", Path(scratch) / "doctrees", source, built]
        if build_main(["--quiet", *map(str, folders)]):
            raise InputError("Sphinx could not build the site; its message is above")
        shutil.rmtree(site, ignore_errors=True)
        built.replace(site)
    print(f"Open {site / 'index.html'}")


def _copy_notebook(executed: Path, copy: Path) -> None:
    """The notebook with its code folded away, so that the story and the figures lead."""
    notebook = nbformat.read(executed, as_version=4)
    cells: list[nbformat.NotebookNode] = []
    for cell in notebook.cells:
        if "parameters" in cell.metadata.get("tags", []):
            continue  # the next cell holds the values that were used
        if cell.cell_type == "code":
            cell.metadata.tags = ["hide-input"]
            if cells and cells[-1].cell_type == "code" and not cells[-1].outputs:
                cell.source = f"{cells.pop().source}\n\n{cell.source}"
        cells.append(cell)
    notebook.cells = cells
    nbformat.write(notebook, copy)


def front_page(study: Study, chapters: dict[str, list[str]]) -> str:
    """The table of claims and the table of contents, in MyST."""
    rows = runner.verdicts(study)
    tally = Counter(row["verdict"] for row in rows)
    tier = study.manifest.tier(study.tier)
    lead = f"Tier: {study.tier}{' (smoke run)' if study.smoke else ''}. {tier.description}"
    counts = f"Of {len(rows)} claims: " + "; ".join(f"{n} {verdict}" for verdict, n in tally.most_common())
    parts = ["# The papers' claims", f"<p>{_text(lead)}</p>", f"<p><b>{counts}.</b></p>"]
    if any(entry.simulated for entry in tier.datasets.values()):
        parts.append(
            "```{warning}\nSimulated data shows whether the code recovers a planted truth. It cannot "
            "confirm or refute a paper: for that, build the site with `DATA=sample` or `DATA=paper`.\n```"
        )
    parts.append(
        "Each claim is one number, with an accepted range that was set before ours was computed. "
        "[How verdicts are reached](manual/data.md#verdicts)."
    )
    for title in claims.PAPERS.values():
        authors = title.rpartition(" ")[0]
        lines = [_table_row(row, authors) for row in rows if row["source"].startswith(authors)]
        head = "".join(f"<th>{column}</th>" for column in ("Claim", "Published", "Ours", "Verdict"))
        parts += [f"## {title}", "\n".join([f'<table class="claims"><tr>{head}</tr>', *lines, "</table>"])]
    for caption, pages in chapters.items():
        if pages:
            parts.append("\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```"]))
    return "\n\n".join(parts) + "\n"


def _text(text: str) -> str:
    """Text for an HTML block, which a blank line would end."""
    return html.escape(" ".join(text.split()))


def _table_row(row: dict[str, str], authors: str) -> str:
    cell = {key: _text(value) for key, value in row.items()}
    source = _text(row["source"].removeprefix(f"{authors}, "))
    link = f' · <a href="{cell["notebook"]}.html">notebook</a>' if cell["notebook"] else ""
    agrees = {claims.REPRODUCED: "yes", claims.RECOVERED: "yes", claims.DIFFERS: "no", claims.MISSED: "no"}
    planted = f" (planted: {cell['planted']})" if cell["planted"] else ""
    return (
        f"<tr><td>{cell['claim']}<small>{source}{link}</small></td>"
        f"<td>{cell['published']}<small>accepted: {cell['accepted']}</small></td>"
        f"<td>{cell['ours']}{planted}<small>{cell['data']}</small></td>"
        f'<td class="{agrees.get(row["verdict"], "open")}">{cell["verdict"]}</td></tr>'
    )
