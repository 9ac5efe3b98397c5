"""What can be told of a report without a browser."""

import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.commands.report import Report
from analysis.commands.report.encoding import encode
from analysis.plots.common import dots, label_genes

NO_RECORD = {"settings": {}, "inputs": {}, "versions": {}}


@given(
    st.lists(
        st.floats(-1e15, 1e15).filter(lambda x: abs(x) > 1e-290) | st.sampled_from([0.0, np.nan, np.inf])
    )
)
def test_numbers_keep_three_digits_as_strict_json(numbers):
    values = np.array(numbers, dtype=float)
    column = json.loads(json.dumps(encode(values), allow_nan=False))
    decoded = np.append(column["levels"], np.nan)[np.array(column["codes"], dtype=int)]
    np.testing.assert_allclose(decoded, np.where(np.isinf(values), np.nan, values), rtol=0.0051)


def test_no_folder_of_an_input_is_named(tmp_path):
    counts, table = tmp_path / "Jo Doe" / "run" / "counts.h5ad", tmp_path / "secret" / "cells.csv"
    report = Report("Title", "Finding")
    report.text(f"scnoise fit {counts}", code=True)
    record = {
        "settings": {"counts": [str(counts.parent)], "labels": str(table), "groups": ["L2/3 IT", "L5"]},
        "inputs": {str(counts): {"sha256": "abc"}},
        "versions": {},
    }
    page = report.render({f"{table}: two cells are unknown": True, f"Read {counts}.": False}, record)
    assert not any(folder in page for folder in (str(tmp_path), "Jo Doe", "secret"))
    assert all(text in page for text in ("Read counts.h5ad.", "cells.csv: two", "<dd>run</dd>", "L2/3 IT L5"))


def test_a_figure_is_a_file_whose_top_genes_are_labelled_without_overlap(tmp_path):
    def panel(ax):
        x, genes = [0, 1, *[0.5] * 6], [f"id{i}" for i in range(8)]
        dots(ax, x, x, genes=genes)
        label_genes(ax, x, x, genes)

    report = Report("Title", "Finding", symbols=pd.Series({"id0": "$Ins2$"}))
    report.figure({"genes": panel}, "Caption")
    report.write(tmp_path, {}, NO_RECORD)
    texts = {
        text.text for text in ElementTree.parse(tmp_path / "figures" / "genes.svg").iterfind(".//{*}text")
    }
    assert {"$Ins2$", "id1", "id2", "id3"} <= texts
    assert not {"id0", "id6", "id7"} & texts


def test_a_figure_that_cannot_be_drawn_does_not_sink_the_report():
    report = Report("Title", "Finding")
    with pytest.warns(UserWarning, match="could not be drawn"):
        report.figure({"odd": lambda ax: ax.set_xlim(0, np.nan)}, "Caption")
    assert "could not be drawn" in report.render({}, NO_RECORD)
