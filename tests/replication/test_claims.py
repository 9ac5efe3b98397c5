import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.replication import claims
from analysis.replication.claims import Claim, Finding, verdict

ANY = st.floats(-1e3, 1e3)


def claim(**fields):
    return Claim(source="s", claim="c", published="p", **{"accept": (1, 2), "recovery": 0.1, **fields})


def finding(value, *standings, **fields):
    return Finding(value=value, standings=list(standings), data="d", **fields)


@pytest.mark.parametrize(
    ("needs", "found", "expected"),
    [
        ("real", finding(1, "stand-in"), "reproduced"),
        ("real", finding(2.01, "original"), "differs"),
        ("real", finding(None, "original"), "not testable on this data"),
        ("real", None, "not testable on this data"),
        ("real", finding(1.5), "not testable on this data"),
        ("real", finding(1.5, "original", smoke=True), "not testable on this data"),
        ("subset", finding(1.5, "subset", "original"), "reproduced"),
        ("subset", finding(1.5, "subset", "stand-in"), "not testable on this data"),
        ("original", finding(9, "subset"), "not testable on this data"),
        ("real", finding(1.5, "simulated"), "not testable on this data"),
        ("original", finding(9, "simulated", truth=9.05), "planted truth recovered"),
        ("real", finding(1.5, "simulated", truth=1), "planted truth missed"),
    ],
)
def test_verdicts(needs, found, expected):
    assert verdict(claim(needs=needs), found) == expected


@given(st.sampled_from(list(claims.published().values())), ANY, st.none() | ANY, st.booleans())
def test_simulated_data_never_judges_a_paper(published, value, truth, mixed):
    found = finding(value, "simulated", *["original"] * mixed, truth=truth)
    assert verdict(published, found) not in ("reproduced", "differs")


def test_every_published_claim_can_pass_and_can_fail():
    assert len(claims.published()) >= 30
    for published in claims.published().values():
        low, high = published.bounds
        assert low <= high
        edge = next(end for end in published.accept if end is not None)
        verdicts = {verdict(published, finding(edge + step, "original")) for step in (-1e4, 0, 1e4)}
        assert verdicts == {"reproduced", "differs"}


def test_every_claim_belongs_to_a_paper_of_the_site():
    assert {c.source.partition(",")[0] for c in claims.published().values()} == {
        "Gorin & Pachter",
        "Kim et al.",
    }
