"""What a reader does with a report."""

from analysis.cli import main
from tests.browser.layout import layout_faults


def run(command, *words, out):
    assert main([command, *map(str, words), "--out", str(out), "--quiet"]) == 0
    return out


def open_report(open_page, folder, *arguments):
    page = open_page(folder / "report.html", *arguments)
    page.wait_for_selector("body[data-ready]")
    return page


def look_up(page, text):
    """Type into the look-up, wait for its charts, and give the rows of its table."""
    page.fill(".lookup input", text)
    page.wait_for_selector(".charts[aria-busy=false]", state="attached")
    return rows(page.locator(".card"))


def rows(part):
    """The rows of the table in a part of the page, each a dict of text by column."""
    cells = "line => Object.fromEntries([...line.cells].map(cell => [cell.dataset.label, cell.textContent]))"
    return part.locator("tbody tr").evaluate_all(f"lines => lines.map({cells})")


def number(text):
    """The estimate in a cell."""
    return float(text.split()[0].replace(",", "").replace("−", "-"))


def faults_at_all_sizes(page):
    """Layout faults on a phone and a desktop, light and dark, with every folded part open."""
    faults = {}
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for width in (390, 1280):
            page.set_viewport_size({"width": width, "height": 900})
            page.wait_for_function(
                """() => !document.querySelector(".charts[aria-busy=true]")
                && [...document.querySelectorAll(".js-plotly-plot")].every(
                    plot => Math.abs(plot.querySelector("svg").clientWidth - plot.clientWidth) < 2)"""
            )
            page.evaluate("""async () => {
                document.querySelectorAll("details").forEach(part => part.open = true);
                await new Promise(requestAnimationFrame);
            }""")
            faults[scheme, width] = layout_faults(page)
    return {key: found for key, found in faults.items() if found}
