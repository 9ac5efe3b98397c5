"""What a gene's ``status`` in a fit means, and what may be done with it."""

ESTIMATED = ("ok", "untested")
"""The estimates and their errors can be quoted."""

USABLE = (*ESTIMATED, "imprecise", "no_bursts")
"""The fit converged and was not rejected, so its likelihood is sound evidence, however weak."""

REJECTED = ("poor_fit", "not_converged")
"""The fit is no evidence at all."""

MEANINGS = {
    "ok": "fitted, and passed the test of fit",
    "untested": "fitted, but there are too few cells with counts to test the fit",
    "imprecise": "fitted, but even at known capture rates a parameter's 95% interval spans over 100-fold",
    "no_bursts": "fitted, and no bursts could be detected: the burst size has only an upper limit",
    "poor_fit": "fitted, but the counts do not follow the model",
    "at_bound": "fitted, but a parameter is at the end of its range",
    "singular_hessian": "fitted, but the counts do not determine every parameter",
    "not_converged": "the search for the best fit did not finish",
    "low_expression": "too few counts to estimate anything",
    "no_unspliced": "no unspliced counts",
    "no_spliced": "no spliced counts",
    "high_count": "a count of 400 or more, which the paper's filter leaves out",
    "count_limit": "counts beyond what can be fitted",
    "no_length": "no length or, with --covariate poly_a, no poly(A) tract",
    "not_selected": "not among the genes asked for",
}
