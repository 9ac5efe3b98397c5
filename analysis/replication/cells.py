"""A notebook's cells, as they are run on a tier: what its data allow, with the bookkeeping folded away."""

import re
from pathlib import Path

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from analysis.errors import InputError
from analysis.replication.study import Study

NEEDS = "needs-"  # the tag of a cell, or of a section, that cannot do without a role
FOLDED = "hide-input"
ROLE_WORDS = {
    "counts": "unspliced and spliced counts",
    "showcase": "main data set of unspliced and spliced counts",
    "control": "data set for the controls",
    "chemistry_pairs": "pair of 10x v2 and v3 libraries",
    "cell_types": "labelled cell types",
    "poly_a": "poly(A) tract counts",
    "umi_spike_ins": "UMI counts with spike-ins",
    "read_spike_ins": "full-length reads with spike-ins",
    "smfish": "smFISH counts",
    "pool_and_split": "pool-and-split controls",
    "alleles": "allele counts",
    "snps": "allele counts by SNP",
}


def tags(cell: NotebookNode) -> list[str]:
    """The cell's tags."""
    return cell.metadata.get("tags", [])


def read(study: Study, source: Path) -> NotebookNode:
    """The notebook in the file `source`, ready to be run on the study's tier."""
    notebook = jupytext.read(source)
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    # papermill would only warn, and the notebook would run on its own default tier.
    parameters = "\n".join(cell.source for cell in notebook.cells if "parameters" in tags(cell))
    if not {"tier", "smoke"} <= set(re.findall(r"^(\w+) *=", parameters, re.MULTILINE)):
        raise InputError(f"{source} needs a cell, tagged parameters, that sets tier and smoke")
    notebook.cells = allowed(study, notebook.cells)
    for cell in notebook.cells:
        if FOLDED in tags(cell):
            cell.metadata.jupyter = {"source_hidden": True}
    return notebook


def allowed(study: Study, cells: list[NotebookNode]) -> list[NotebookNode]:
    """The cells without those that need an empty role, which give way to a note.

    On a cell that opens with a heading, the tag covers the section: the heading's own cell stays, and the
    rest goes, up to the next heading of the same or a higher level.
    """
    kept, skipped_level = [], 0
    for cell in cells:
        level = _heading_level(cell)
        if skipped_level and not 0 < level <= skipped_level:
            continue
        needed = [tag.removeprefix(NEEDS) for tag in tags(cell) if tag.startswith(NEEDS)]
        lacking = [ROLE_WORDS.get(role, role.replace("_", " ")) for role in needed if not study.role(role)]
        skipped_level = level if lacking else 0
        if level or not lacking:
            kept.append(cell)
        if lacking:
            tier = f"The {study.tier} tier{', with some files missing,' if study.missing() else ''}"
            note = f"*{tier} has no {' and no '.join(lacking)}, so this part is left out.*"
            kept.append(new_markdown_cell(note))
    return kept


def _heading_level(cell: NotebookNode) -> int:
    heading = re.match(r"(#+) ", cell.source) if cell.cell_type == "markdown" else None
    return len(heading[1]) if heading else 0
