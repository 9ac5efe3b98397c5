"""Every feature's time through the command and the Python API, on a small and a large input.

A command's time includes start-up, reading and its report; the API's is the computation alone, on data in
memory. Kernels are compiled before anything is timed, except in the first fit.
"""

import argparse
import logging
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial

import pandas as pd

from analysis import ase, io, kinetics, noise
from analysis.kinetics.comparison import compare
from analysis.kinetics.groups import fit_groups
from analysis.kinetics.models import MODELS

SIZES = {"small": (50, 600), "large": (1000, 10_000)}  # genes and cells of the kinetic counts
SPIKE_IN_GENES = {"small": 200, "large": 20_000}
AT = (-5.8, -0.75)
SHOWN = ("bursty", "cir")  # the models that are also timed through the command
FIT = "fit kinetic/counts.h5ad"
FIXED = f"{FIT} --at {AT[0]} {AT[1]}"
Feature = tuple[str | None, Callable[[], object] | None]


def scnoise(arguments: str, **environment: str) -> None:
    command = [sys.executable, "-m", "analysis.cli", *arguments.split()]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def kinetic_features() -> dict[str, Feature]:
    adata = io.read_counts("kinetic/counts.h5ad")
    fit = partial(kinetics.fit, adata, progress=False)
    grouped = partial(fit_groups, adata, group_by="cell_type", at=AT, progress=False)
    fixed, pair, replicated = fit(at=AT), grouped(), grouped(replicate="sample")
    io.save(pair, "pair")
    io.save(replicated, "replicated")
    return {
        "read h5ad": (None, partial(io.read_counts, "kinetic/counts.h5ad")),
        "fit": (FIT, fit),
        "fit, 20 x 21 grid": (f"{FIT} --grid 20 21", partial(fit, grid=(20, 21))),
        "fit, no landscape": (f"{FIT} --no-landscape", partial(fit, landscape=False)),
        "fit, free exponent": (
            f"{FIT} --no-landscape --exponent free",
            partial(fit, landscape=False, exponent=None),
        ),
        "fit, no noise": (f"{FIT} --noise none", partial(fit, noise="none")),
        **{
            f"one point, {m}": (f"{FIXED} --model {m}" if m in SHOWN else None, partial(fit, at=AT, model=m))
            for m in MODELS
        },
        "model choice": (f"{FIXED} --model all", partial(kinetics.choose_model, fixed)),
        "six groups": (
            f"{FIXED} --group-by cell_type --replicate sample",
            partial(grouped, replicate="sample"),
        ),
        "compare, no replicates": ("compare pair", partial(compare, pair)),
        "compare, replicates": ("compare replicated", partial(compare, replicated)),
        "compare, design": (
            "compare replicated --design ~sample+cell_type",
            partial(compare, replicated, design="~sample+cell_type"),
        ),
        "cluster": (
            "cluster kinetic/counts.h5ad --k 2",
            partial(kinetics.cluster, adata, k=2, progress=False),
        ),
        "save and load": (None, lambda: io.load(io.save(replicated, "saved"))),
    }


def spike_in_features() -> dict[str, Feature]:
    def read(kind: str):
        counts = io.read_count_table(f"spiked/{kind}_counts.csv")
        return io.with_spikes(counts, io.read_spikes(f"spiked/{kind}_spikes.csv"))

    umis, reads = read("umi"), read("read")
    alleles = io.read_alleles("spiked/allele_a.csv", "spiked/allele_b.csv")
    io.attach_features(alleles, "spiked/snps.csv")
    umi_alleles = io.read_alleles("spiked/umi_allele_a.csv", "spiked/umi_allele_b.csv")
    decompose = "decompose spiked/{0}_counts.csv --spikes spiked/{0}_spikes.csv --kind {1}"
    test = (
        "ase spiked/allele_a.csv spiked/allele_b.csv --spike-counts spiked/read_counts.csv "
        "--spikes spiked/read_spikes.csv --features spiked/snps.csv --kind reads"
    )
    stochastic = partial(ase.stochastic_ase, alleles, reads, kind="reads")
    return {
        "read count table": (None, partial(read, "umi")),
        "decompose, UMIs": (decompose.format("umi", "umi"), partial(noise.decompose, umis, kind="umi")),
        "decompose, reads": (
            decompose.format("read", "reads"),
            partial(noise.decompose, reads, kind="reads"),
        ),
        "ase, no spike-ins": (
            "ase spiked/umi_allele_a.csv spiked/umi_allele_b.csv --kind umi",
            partial(ase.stochastic_ase, umi_alleles, kind="umi"),
        ),
        "ase": (test, stochastic),
        "ase, published": (f"{test} --procedure published", partial(stochastic, procedure="published")),
    }


def measure(size: str, only: str) -> pd.DataFrame:
    genes, cells = SIZES[size]
    simulate = f"simulate --genes {genes} --cells {cells} --out kinetic"
    rows = {
        "start-up (--help)": {"command": seconds(partial(scnoise, "--help"))},
        "simulate": {"command": seconds(partial(scnoise, simulate))},
    }
    if size == "small":
        rows["first fit, compiling"] = {
            "command": seconds(partial(scnoise, f"{FIT} --out first", NUMBA_CACHE_DIR="empty"))
        }
    scnoise(f"simulate --genes {SPIKE_IN_GENES[size]} --cells 300 --out spiked")
    for number, (name, (command, call)) in enumerate((kinetic_features() | spike_in_features()).items()):
        if only not in name:
            continue
        rows[name] = {}
        if call and size == "small":
            call()
        if call:
            rows[name]["API"] = seconds(call)
        if command:
            rows[name]["command"] = seconds(partial(scnoise, f"{command} --out out{number}"))
    return pd.DataFrame(rows).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", default="", help="only the features with this in their name")
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    tables = {}
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            tables[size] = measure(size, args.only)
        print(
            "{}: {:,} genes x {:,} cells; {:,} genes with spike-ins".format(
                size, *SIZES[size], SPIKE_IN_GENES[size]
            )
        )
    print("Seconds\n" + pd.concat(tables, axis=1).to_string(float_format="{:.2f}".format, na_rep=""))


if __name__ == "__main__":
    main()
