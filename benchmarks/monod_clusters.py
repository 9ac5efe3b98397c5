"""Time Monod's meK-Means on given counts. Runs in Monod's own environment; see clustering.py."""

import sys
import time
from types import SimpleNamespace

import numpy as np
from monod.cme_toolbox import CMEModel
from monod.mminference import GradientInference
from scipy.optimize import Bounds

job = np.load(sys.argv[1])
counts, (lower, upper) = job["counts"], job["bounds"].T  # counts: (2, genes, cells)
model = CMEModel("Bursty", "Poisson")
settings = SimpleNamespace(
    sampl_vals=[job["point"].tolist()],
    use_lengths=True,
    grad_bnd=Bounds(lower, upper),
    gradient_params={"max_iterations": 10, "init_pattern": "moments", "num_restarts": 1},  # its defaults
    phys_lb=lower,
    phys_ub=upper,
    n_phys_pars=3,
    n_samp_pars=2,
    inference_string=".",
)
data = SimpleNamespace(
    layers=counts,
    n_genes=counts.shape[1],
    n_cells=counts.shape[2],
    gene_names=np.arange(counts.shape[1]),
    gene_log_lengths=job["log_lengths"],
    hist_type="unique",
    M=counts.max(axis=2) + 10,
    moments=[
        {"U_mean": u.mean(), "S_mean": s.mean(), "U_var": u.var()} for u, s in zip(*counts, strict=True)
    ],
)
# Its first fit comes before its epochs, so this many epochs make as many fits of each gene as our rounds.
search = GradientInference(settings, model, data, 0, int(job["k"]), int(job["rounds"]) - 1)
start = time.process_time()
search.fit_all_genes(model, data)
np.savez(sys.argv[2], seconds=time.process_time() - start)
