"""The parts of a report, on a page whose contents are known."""

import numpy as np
import pandas as pd
import pytest

from analysis.commands.report import GeneBars, GeneDots, Report
from analysis.plots.common import dots, label_genes
from tests.browser.layout import layout_faults
from tests.browser.reader import faults_at_all_sizes, look_up, number, open_report, rows

MARKUP = "</script><img src>&lt;$^$"
COMMAND = "scnoise fit counts.h5ad --group-by cell_type --replicate library --lengths genes.gtf --out fits"
IDS = pd.Index([f"ENSG{i:05d}" for i in range(100)], name="gene")
SYMBOLS = pd.Series([MARKUP, *(f"Sym{i}" for i in range(1, 100))], IDS)
GENES = pd.DataFrame(
    {
        "size": [*np.arange(1.0, 100), np.nan],
        "size_low": [*np.arange(1.0, 100) / 2, np.nan],
        "size_high": np.arange(1.0, 101) * 2,
        "q_value": 10.0 ** -np.arange(100),
        "status": [MARKUP, *["ok"] * 98, "silent"],
    },
    IDS,
)
COLUMNS = {"size": f"Molecules. {MARKUP}", "q_value": "Adjusted.", "status": ""}


def scatter(ax):
    dots(ax, [0, 1, 0.5], [0, 1, 0.9], "#ff0000", genes=IDS[:3], alpha=1, s=60)
    label_genes(ax, [0, 0.5], [0, 0.9], IDS[[0, 2]])
    ax.set(xlabel="across", ylabel="up")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    report = Report(f"Title {MARKUP}", f"Found {MARKUP}", f"Methods {MARKUP}", [MARKUP], SYMBOLS)
    report.check("passed", "First", "Fine.")
    report.check("failed", "Second", MARKUP)
    report.lookup(
        pd.concat([GENES.assign(group=MARKUP), GENES[:-1].assign(group="B")]),
        columns=COLUMNS,
        statuses={"silent": "It has no counts."},
        by="group",
        charts=[
            GeneBars(
                MARKUP, MARKUP, IDS[:2], [[9, 4, np.nan], [16, 4, 1]], [[8, 5, np.nan], [9, 9, 4]], [1, 5]
            ),
            GeneDots(
                "Cells", "a", "b", IDS[1:3], [[1, 2], [3, 4]], [[5, 6], [7, 8]], {MARKUP: ([0, 9], [0, 9])}
            ),
        ],
    )
    report.figure({"scatter": scatter}, MARKUP)
    report.table(GENES, MARKUP, columns=COLUMNS, called=GENES["q_value"] < 1e-89)
    report.text(COMMAND, code=True)
    folder = tmp_path_factory.mktemp("report")
    report.write(
        folder, {"Odd.": True, MARKUP: False}, {"settings": {"a": MARKUP}, "inputs": {}, "versions": {}}
    )
    return folder


@pytest.fixture
def page(open_page, folder):
    return open_report(open_page, folder)


def test_the_verdict_leads_with_the_worst_and_text_stays_text(page):
    assert page.inner_text(".verdict h2") == "Do not rely on these results: a check failed"
    assert page.locator(".checks .state").all_text_contents() == ["failed", "caution", "passed"]
    for part in ("h1", ".finding", ".card h3", ".card td", ".charts .ytick", ".charts .xtitle", ".table td"):
        assert any(MARKUP in text for text in page.locator(part).all_text_contents()), part
    assert page.locator("img").count() == 1
    assert faults_at_all_sizes(page) == {}


def test_a_gene_is_found_by_symbol_or_id_and_drawn_from_its_own_row(page):
    assert [row["size"] for row in look_up(page, " sym1 ")] == ["2 (1 to 4)"] * 2
    _, bars, cells = page.locator(".js-plotly-plot").evaluate_all("plots => plots.map(plot => plot.data)")
    assert bars[0]["hovertext"] == [
        "0 to 4: 16 cells, model 9",
        "5 to 9: 4 cells, model 9",
        "10 or more: 1 cells, model 4",
    ]
    assert (bars[0]["y"], bars[1]["y"]) == ([4, 2, 1], [3, 3, 2])
    assert (cells[0]["x"], cells[0]["y"], cells[1]["x"]) == ([1, 2], [5, 6], [0, 9])

    assert look_up(page, "ENSG00099.12")[0]["size"] == "at most 200"
    assert "It has no counts." in page.inner_text(".card")
    assert look_up(page, "Nanog") == []
    assert "None of the 100 names" in page.inner_text(".card")


def test_a_table_filters_by_column_and_sorts_by_value(page):
    table = page.locator("section.table")

    def genes():
        return [row["gene"] for row in rows(table)]

    table.get_by_label("Filter by size").fill(">8 <=11")
    assert genes() == ["Sym8", "Sym9", "Sym10"]
    table.get_by_label("Filter by q value").fill("<5e-9")
    assert genes() == ["Sym9", "Sym10"]
    table.get_by_label("Filter by gene").fill("m10")
    assert genes() == ["Sym10"]
    for column in ("size", "q value", "gene"):
        table.get_by_label(f"Filter by {column}").fill("")

    table.get_by_label("Only the 10 called").check()
    assert table.locator("tr.called").count() == len(genes()) == 10
    for sizes in ([91, 92], [99, 98]):
        table.locator("th", has_text="size").first.click()
        page.wait_for_function(
            "size => document.querySelector('.table td.number').textContent.startsWith(size)", arg=sizes[0]
        )
        assert [number(row["size"]) for row in rows(table)[:2]] == sizes
        assert genes()[-1] == "Sym99"
    table.get_by_label("Filter by status").select_option("silent")
    table.get_by_role("button", name="Sym99").click()
    assert page.inner_text(".card h3") == "Sym99 ENSG00099"
    assert COLUMNS["size"] in table.locator("details").text_content()


@pytest.mark.parametrize("width", [390, 1280])
def test_the_point_under_the_pointer_names_its_gene(open_page, folder, width):
    page = open_report(open_page, folder, width)
    image = page.locator(".panel img")
    rightmost_red = image.evaluate("""image => {
        const {width, height} = image, pen = new OffscreenCanvas(width, height).getContext("2d");
        pen.drawImage(image, 0, 0, width, height);
        const pixels = pen.getImageData(0, 0, width, height).data;
        for (let x = width - 1; x; x--)
            for (let y = 0; y < height; y++)
                if (pixels[4 * (y * width + x)] > 250 && pixels[4 * (y * width + x) + 1] < 5) return {x, y};
    }""")
    image.hover(position=rightmost_red)
    assert page.inner_text(".tip") == "Sym1"
    image.click(position=rightmost_red)
    assert page.inner_text(".card h3") == "Sym1 ENSG00001"
    assert image.get_attribute("alt") == "up against across"


def test_code_is_copied_as_it_was_written(page):
    page.get_by_role("button", name="Copy").first.click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == COMMAND


@pytest.mark.parametrize(
    ("markup", "fault"),
    [
        ('<pre style="overflow-x: auto">' + "wide " * 99 + "</pre>", "cut off"),
        ('<p style="width: 3em; overflow-wrap: anywhere">reproduced</p>', "broken mid-word"),
        ('<p style="white-space: nowrap">' + "wide " * 99 + "</p>", "off the page"),
        ('<img width="9" height="9">', "no alt text"),
    ],
)
def test_the_layout_check_finds_each_kind_of_fault(open_page, tmp_path, markup, fault):
    (tmp_path / "bad.html").write_text(f"<!doctype html><main>{markup}</main>")
    assert any(found.startswith(fault) for found in layout_faults(open_page(tmp_path / "bad.html", 390)))
