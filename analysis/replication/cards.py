"""A claim and its verdict as HTML, for a notebook and for the site's front page."""

import math
from collections.abc import Sequence
from pathlib import Path

import jinja2

from analysis.replication import verdicts
from analysis.replication.claims import Claim
from analysis.replication.verdicts import Finding, Judgement


def with_interval(result: Finding | Judgement) -> str:
    """A value as text, with its interval unless it is exact, and with any planted truth."""
    text = verdicts.number(result.value)
    if not math.isfinite(result.high - result.low):
        text += " (no interval)"
    elif result.low < result.high:
        text += f" ({verdicts.number(result.low)} to {verdicts.number(result.high)})"
    if result.truth is not None:
        text += f", planted {verdicts.number(result.truth)}"
    return text.replace("-", "−")


TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    trim_blocks=True,
    undefined=jinja2.StrictUndefined,
)
TEMPLATES.filters["with_interval"] = with_interval


def card(key: str, claim: Claim, findings: Sequence[Finding], notebook: str = "") -> str:
    """The claim, the published value, ours and the verdict; with a link to its place in a `notebook`."""
    page = TEMPLATES.get_template("claim.html").render(
        key=key,
        claim=claim,
        findings=findings,
        result=verdicts.judge(claim, findings),
        notebook=notebook,
        standings=verdicts.STANDINGS,
        place=verdicts.place,
    )
    return " ".join(page.split())  # in Markdown, a blank line would end the HTML
