import jupytext
import pytest

from analysis.replication import Study, cells
from tests.project import ROOT

TEXT = """\
# %% [markdown]
# # Title

# %%
first = 1

# %% [markdown] tags=["needs-chemistry_pairs"]
# ## Lacking

# %%
second = 2

# %% [markdown]
# ### Within it

# %% [markdown] tags=["needs-showcase"]
# ## At hand

# %%
third = 3

# %% tags=["needs-gene_sets"]
fourth = 4

# %%
fifth = 5
"""


def test_what_needs_an_empty_role_gives_way_to_a_note():
    kept = cells.allowed(Study("sample", root=ROOT), jupytext.reads(TEXT, "py:percent").cells)
    assert [cell.source for cell in kept] == [
        "# Title",
        "first = 1",
        "## Lacking",
        "*The sample tier has no pair of 10x v2 and v3 libraries, so this part is left out.*",
        "## At hand",
        "third = 3",
        "*The sample tier has no gene sets, so this part is left out.*",
        "fifth = 5",
    ]


@pytest.mark.parametrize("tier", ["demo", "sample", "paper"])
def test_every_notebook_keeps_its_parameters_if_it_keeps_any_code(tier):
    study = Study(tier, root=ROOT)
    for source in ROOT.glob("notebooks/*/*.py"):
        code = [cell for cell in cells.read(study, source).cells if cell.cell_type == "code"]
        assert not code or "parameters" in cells.tags(code[0]), source.name
