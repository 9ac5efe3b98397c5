"""The report of 5,000 simulated genes in 8 groups: its size, and how soon it answers in a browser.

It needs chromium on PATH. Give the path of a report.html to measure that one instead.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from analysis.cli import main as scnoise
from analysis.kinetics.simulate import simulate_dataset

GENES, GROUPS, CELLS = 5_000, 8, 500
MOST_MEGABYTES = 15
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
# Typing is answered before its event returns; reading the height makes the browser lay the answer out.
TYPE = """(box, text) => {
    const start = performance.now();
    box.value = text;
    box.dispatchEvent(new Event("input"));
    document.body.offsetHeight;
    return performance.now() - start;
}"""


def write_report(folder: Path) -> Path:
    adata = simulate_dataset(GENES, GROUPS * CELLS, size_cv=0.4)
    adata.obs["group"] = np.repeat([f"type {i}" for i in range(GROUPS)], CELLS)
    adata.write_h5ad(folder / "counts.h5ad")
    (folder / "genes.txt").write_text("\n".join(adata.var_names))
    options = ["--group-by", "group", "--genes", folder / "genes.txt", "--at", -5.8, -0.75, "--quiet"]
    if scnoise([str(word) for word in ("fit", folder / "counts.h5ad", *options, "--out", folder / "fit")]):
        sys.exit("scnoise fit failed")
    return folder / "fit" / "report.html"


def measure(report: Path) -> None:
    megabytes = report.stat().st_size / 1e6
    print(f"{megabytes:.1f} MB")
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE).new_page()
        start = time.perf_counter()
        page.goto(report.resolve().as_uri())
        page.wait_for_selector("body[data-ready]", timeout=120_000)
        print(f"opens in {time.perf_counter() - start:.1f} s")
        genes = page.locator("button.gene").all_text_contents()[:9]
        for name, box in (("look-up", ".lookup input"), ("table filter", ".filters input")):
            times = [page.locator(box).first.evaluate(TYPE, gene) for gene in genes]
            print(f"{name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
    if megabytes > MOST_MEGABYTES:
        sys.exit(f"the report is over {MOST_MEGABYTES} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1]) if sys.argv[1:] else write_report(Path(scratch)))
