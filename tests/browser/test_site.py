"""The site in a real browser, built on real cells from a main notebook, the walk-through and the manual."""

import shutil

import pytest
import yaml

from tests.browser.layout import layout_faults
from tests.project import ROOT, make

WITHOUT_SCREEN_READER_TEXT = "mjx-assistive-mml { display: none !important }"
NOTEBOOKS = ("bias_fig1", "bias_walkthrough")


@pytest.fixture(scope="module")
def built(shared, tmp_path_factory):
    """The site of two of the sample tier's data sets, one of which is declared a stand-in."""
    root = tmp_path_factory.mktemp("site")
    sample = yaml.safe_load((ROOT / "data_manifest.yaml").read_text(encoding="utf-8"))["tiers"]["sample"]
    names = ("neuron_1k_v3", "heart_1k_v3")
    datasets = {name: sample["datasets"][name] | {"authors_fit": None} for name in names}
    datasets["heart_1k_v3"]["standing"] = "stand-in"
    files = {f"{name}.sd": sample["files"][f"{name}.sd"] for name in names}
    tier = {"datasets": datasets, "files": files, "settings": {"grid": [6, 7]}}
    (root / "data_manifest.yaml").write_text(
        yaml.safe_dump({"format_version": 1, "tiers": {"two": tier}}, sort_keys=False)
    )
    (root / "notebooks" / "length_bias").mkdir(parents=True)
    for name in NOTEBOOKS:
        shutil.copy(ROOT / "notebooks" / "length_bias" / f"{name}.py", root / "notebooks" / "length_bias")
    done = make(root, "site", "DATA=two", f"DATA_MIRROR={shared / 'mirror'}")
    assert done.returncode == 0, done.stderr
    return root / "results" / "two" / "site"


def test_the_front_page_names_the_papers_and_leads_on(built, open_page):
    page = open_page(built / "index.html")
    assert page.locator("article a[href^='https://doi.org/']").count() == 2
    assert "own data bear out that long genes have more unspliced counts" in page.inner_text("article")
    page.locator("article").get_by_role("link", name="Your own data").click()
    page.wait_for_url("**/manual/index.html#your-own-data")
    assert "scnoise fit" in page.inner_text("#your-own-data")
    contents = {link.get_attribute("href") for link in page.locator(".bd-docs-nav a").all()}
    assert {f"{path.stem}.html" for path in ROOT.glob("docs/*.md")} - contents == {"index.html"}


def test_claims_are_filtered_by_verdict_and_lead_to_their_place(built, open_page):
    page = open_page(built / "index.html")
    page.get_by_role("button", name="reproduced").click()
    assert set(page.locator(".claim:visible .verdict").all_inner_texts()) == {"reproduced"}
    page.locator("#claim-noise_free_slope_b a").click()
    card = page.locator(".claim:target")
    page.wait_for_url("**/bias_fig1.html#*")
    card.locator("summary").click()
    assert "fitted burst size rises" in card.inner_text()
    assert "Stand-in real data, not counted" in card.inner_text()


def test_the_analysis_is_shown_and_can_be_copied_and_the_bookkeeping_is_folded(built, open_page):
    page = open_page(built / "bias_fig1.html")
    assert "study.save" not in page.inner_text("article")
    code = page.locator("div.highlight:visible", has_text="kinetics.fit(")
    code.hover()
    code.locator("button.copybtn").click()
    assert page.evaluate("navigator.clipboard.readText()").startswith("from analysis import kinetics")


@pytest.mark.parametrize(
    ("width", "scheme"), [(390, "light"), (390, "dark"), (1280, "light"), (1280, "dark")]
)
def test_nothing_is_cut_off_or_broken(built, open_page, width, scheme):
    page, faults = open_page(built / "index.html", width, scheme), {}
    pages = [built / f"{name}.html" for name in ("index", *NOTEBOOKS)]
    for path in pages + (sorted(built.glob("manual/*.html")) if scheme == "light" else []):
        page.goto(path.as_uri())
        page.evaluate("window.MathJax?.startup?.promise")
        page.add_style_tag(content=WITHOUT_SCREEN_READER_TEXT)
        if found := layout_faults(page, "article.bd-article"):
            faults[path.name] = found
    assert not faults
