"""Time Monod on given fits, with the paper's settings. Runs in Monod's own environment; see kinetics.py."""

import sys
import time
from types import SimpleNamespace

import numpy as np
from monod.cme_toolbox import CMEModel
from monod.inference import GradientInference
from scipy.optimize import Bounds

job = np.load(sys.argv[1])
model, (lower, upper) = CMEModel("Bursty", "Poisson"), job["bounds"].T
settings = SimpleNamespace(
    sampl_vals=job["points"].tolist(),
    use_lengths=True,
    grad_bnd=Bounds(lower, upper),
    gradient_params={"max_iterations": 15, "init_pattern": "moments", "num_restarts": 1},
    phys_lb=lower,
    phys_ub=upper,
    n_phys_pars=3,
    n_samp_pars=2,
    inference_string="",
)
estimates, seconds = [], 0.0
genes = np.split(job["states"], job["offsets"][1:-1])
for states, log_length, point in zip(genes, job["log_lengths"], job["chosen"], strict=True):
    pairs, shares = states[:, :2], states[:, 2] / states[:, 2].sum()
    means = shares @ pairs
    data = SimpleNamespace(
        n_genes=1,
        gene_log_lengths=np.array([log_length]),
        hist=[(pairs, shares)],
        hist_type="unique",
        M=pairs.max(axis=0)[:, None] + 10,
        moments=[{"U_mean": means[0], "S_mean": means[1], "U_var": shares @ (pairs[:, 0] - means[0]) ** 2}],
    )
    search = GradientInference(settings, model, data, point)
    start = time.process_time()
    estimates.append(search.optimize_gene(0, model, data)[0])
    seconds += time.process_time() - start
np.savez(sys.argv[2], estimates=estimates, seconds=seconds)
