"""The static site: the findings and claims, the executed notebooks, the manual and the API reference."""

import html
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import nbformat
from PIL import Image
from sphinx.cmd.build import build_main

from analysis.errors import InputError
from analysis.replication import cards, cells, claims, runner, verdicts
from analysis.replication.sources import PACKAGE
from analysis.replication.study import Study

DOCS = PACKAGE.parent / "docs"

# The claims that the front page tells in words, each under the verdict that it got.
HEADLINES = {
    "unspliced_length_correlation": "long genes have more unspliced counts",
    "noise_free_slope_b": "long genes' bursts look larger if the counts are taken at face value",
    "length_biased_slope_b": "allowing for capture removes the trend in burst size",
    "length_exponent": "capture is proportional to gene length",
    "biological_replicate_correlation": "different animals give the same kinetics",
    "smfish_agreement_2i": "biological noise measured with spike-ins agrees with microscopy",
    "published_null_level": "the published allelic test makes few false calls",
    "monoallelic_mostly_technical": "most monoallelic expression is technical noise",
    "stochastic_ase_share": "about 18% of genes switch between their alleles",
}
# The notebooks' figures that the README and the manual show, and their names in docs/_static.
FIGURES = {
    "bias_figure_1": "length_bias",
    "bias_figure_2": "capture_model",
    "bias_slopes": "length_slopes",
    "bias_walkthrough_counts": "burst_size",
    "bias_lineage": "lineage",
    "kim_figure_2": "noise_smfish",
    "kim_figure_5": "allelic_noise",
    "kim_strongest_call": "ase",
}
FIGURE_PIXELS = 1200


def copy_figures(study: Study) -> None:
    """Put small copies of the `FIGURES` into the manual's folder."""
    for figure, name in FIGURES.items():
        with Image.open(study.results / "figures" / f"{figure}.png") as image:
            image.thumbnail((FIGURE_PIXELS, 2 * FIGURE_PIXELS))
            small = image.convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
        small.save(DOCS / "_static" / f"{name}.png", optimize=True)


def build(study: Study) -> None:
    """Write ``results/<tier>/site`` from the notebooks as they were last executed."""
    site = study.results / "site"
    with tempfile.TemporaryDirectory(dir=study.results, prefix=".site.") as scratch:
        source = Path(scratch) / "source"
        shutil.copytree(DOCS, source / "manual")
        chapters: dict[str, list[str]] = {title: [] for title in claims.PAPERS.values()}
        for name, path in sorted(
            runner.notebooks(study).items(), key=lambda item: "walkthrough" not in item[0]
        ):
            nbformat.write(_page(study, name), source / f"{name}.ipynb")
            chapters.setdefault(claims.PAPERS.get(path.parent.name, path.parent.name), []).append(name)
        chapters = {"Manual": [f"manual/{page}" for page in _manual_pages()], **chapters}
        (source / "index.md").write_text(front_page(study, chapters), encoding="utf-8")
        built = Path(scratch) / "html"
        folders = ["-c", source / "manual", "-d", Path(scratch) / "doctrees", source, built]
        if build_main(["--quiet", *map(str, folders)]):
            raise InputError("Sphinx could not build the site; its message is above")
        if (study.results / "figures").is_dir():
            shutil.copytree(study.results / "figures", built / "figures")
        shutil.rmtree(site, ignore_errors=True)
        built.replace(site)
    print(f"Open {site / 'index.html'}")


def _manual_pages() -> list[str]:
    """Every page of the manual: in the order of its index, and then any that the index lacks."""
    listed = re.findall(
        r"^\| \[.*?\]\((\w+)\.md\)", (DOCS / "index.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    pages = sorted(path.stem for path in DOCS.glob("*.md"))
    return [page for page in dict.fromkeys(["index", *listed, *pages]) if page in pages]


def _page(study: Study, name: str) -> nbformat.NotebookNode:
    """The executed notebook. If it marks none of its code as bookkeeping, all of it is folded away."""
    if not runner.executed(study, name).is_file():
        note = f"# {name.replace('_', ' ')}\n\nThis notebook has not run: a file that it needs is missing."
        return nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(note)])
    notebook = nbformat.read(runner.executed(study, name), as_version=4)
    teaches = any(cells.FOLDED in cells.tags(cell) for cell in notebook.cells)
    kept: list[nbformat.NotebookNode] = []
    for cell in notebook.cells:
        if "parameters" in cells.tags(cell):
            continue  # the next cell holds the values that were used
        if cell.cell_type == "code":
            cell.outputs = [_linked_figure(output) for output in cell.outputs]
            if not teaches or "injected-parameters" in cells.tags(cell):
                cell.metadata.tags = [cells.FOLDED]
            if (
                kept
                and all(cells.FOLDED in cells.tags(one) for one in (kept[-1], cell))
                and not kept[-1].outputs
            ):
                cell.source = f"{kept.pop().source}\n\n{cell.source}"
        kept.append(cell)
    notebook.cells = kept
    return notebook


def _linked_figure(output: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """A saved figure as an image with its alt text, which opens at full size; any other output as it is."""
    if "figure" not in output.get("metadata", {}):
        return output
    look, file = output.metadata["image/png"], html.escape(f"figures/{output.metadata.figure}.png")
    image = f'<img src="{file}" alt="{html.escape(look["alt"])}" width="{look["width"]}">'
    return nbformat.v4.new_output("display_data", {"text/html": f'<a href="{file}">{image}</a>'})


def front_page(study: Study, chapters: dict[str, list[str]]) -> str:
    """What the project is, what it found, every claim, and the table of contents, in MyST."""
    found = runner.findings(study)
    verdict = {key: verdicts.judge(claims.lookup(key), values).verdict for key, (values, _) in found.items()}
    tally = Counter(verdict.values())
    papers: dict[str, list[str]] = {title: [] for title in claims.PAPERS.values()}
    for key, (values, notebook) in found.items():
        claim = claims.lookup(key)
        title = next(title for title in papers if title.startswith(claim.source.partition(",")[0]))
        papers[title].append(cards.card(key, claim, values, notebook))
    tier = study.manifest.tier(study.tier)
    return cards.TEMPLATES.get_template("front_page.md").render(
        tier=study.tier,
        smoke=study.smoke,
        missing=len(study.missing()),
        description=" ".join(tier.description.split()),
        simulated=any(entry.simulated for entry in tier.datasets.values()),
        tally={name: tally[name] for name in verdicts.VERDICTS if tally[name]},
        headlines=[(key, text, verdict[key]) for key, text in HEADLINES.items() if key in verdict],
        papers=papers,
        chapters={caption: pages for caption, pages in chapters.items() if pages},
        notebooks=runner.notebooks(study),
    )
