import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.replication import cards, claims
from analysis.replication.claims import Claim
from analysis.replication.verdicts import Finding, judge

ANY = st.floats(-1e3, 1e3)
NOT_TESTABLE = "not testable on this data"


def claim(**fields):
    return Claim(source="s", claim="c", published="p", **{"accept": (1, 2), "recovery": 0.1, **fields})


def found(value, standing="original", half=0.0, **fields):
    fields = {"titles": ["d"], **fields}
    return Finding(value=value, low=value - half, high=value + half, standing=standing, **fields)


@pytest.mark.parametrize(
    ("needs", "findings", "expected"),
    [
        ("real", [found(1)], "reproduced"),
        ("real", [found(2.01)], "differs"),
        ("real", [found(1.9, half=0.2)], "inconclusive"),
        ("real", [found(2.1, half=0.2)], "inconclusive"),
        ("real", [found(1.5, half=math.inf)], "inconclusive"),
        # The mean would decide, but one data set says the opposite.
        ("real", [found(1.2), found(1.2), found(2.5)], "inconclusive"),
        ("real", [found(9), found(9), found(1.5)], "inconclusive"),
        ("real", [found(1.5, "subset"), found(9, "stand-in")], "reproduced"),
        ("real", [found(9, "subset"), found(1.5, "stand-in")], "differs"),
        ("real", [found(1.5, "stand-in")], "stand-in agrees"),
        ("real", [found(9, "stand-in")], "stand-in disagrees"),
        ("real", [], NOT_TESTABLE),
        ("real", [found(1.5, smoke=True)], NOT_TESTABLE),
        ("subset", [found(1.5, "subset"), found(1.5)], "reproduced"),
        ("subset", [found(1.5, "stand-in")], NOT_TESTABLE),
        ("original", [found(9, "subset")], NOT_TESTABLE),
        ("original", [found(9, "subset"), found(1.5)], "reproduced"),
        ("real", [found(1.5, "simulated")], NOT_TESTABLE),
        ("original", [found(9, "simulated", truth=9.05)], "planted truth recovered"),
        ("real", [found(1.5, "simulated", truth=1)], "planted truth missed"),
    ],
)
def test_verdicts(needs, findings, expected):
    assert judge(claim(needs=needs), findings).verdict == expected


def test_only_data_sets_with_genes_of_their_own_narrow_the_interval():
    same, apart = ([found(1.3, half=0.4, batch=batch) for batch in batches] for batches in ("aaaa", "abcd"))
    assert judge(claim(), same)[2:5] == pytest.approx((1.3, 0.9, 1.7))
    assert judge(claim(), apart)[2:5] == pytest.approx((1.3, 1.1, 1.5))


@given(
    st.sampled_from(list(claims.published().values())),
    ANY,
    st.none() | ANY,
    st.sampled_from(["simulated", "stand-in"]),
)
def test_only_its_own_data_judges_a_paper(published, value, truth, standing):
    assert judge(published, [found(value, standing, truth=truth)]).verdict not in ("reproduced", "differs")


def test_every_published_claim_can_pass_and_can_fail():
    assert len(claims.published()) >= 30
    for published in claims.published().values():
        edge = next(end for end in published.accept if end is not None)
        verdicts = {judge(published, [found(edge + step)] * 3).verdict for step in (-1e4, 0, 1e4)}
        assert verdicts == {"reproduced", "differs"}


def test_every_claim_belongs_to_a_paper_of_the_site():
    papers = {c.source.partition(",")[0] for c in claims.published().values()}
    assert papers == {"Gorin & Pachter", "Kim et al."}


def test_a_card_shows_a_stand_in_as_such():
    card = cards.card("key", claim(), [found(1.5, half=0.25), found(-9, "stand-in", titles=["<b>other"])])
    assert "1.5 (1.25 to 1.75)" in card
    assert "&lt;b&gt;other: −9 <i>Stand-in real data, not counted" in card
