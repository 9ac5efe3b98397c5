"""``scnoise simulate``: example inputs for the other commands, with the truth beside them."""

import shlex
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData, concat

from analysis.commands.job import Job
from analysis.commands.report import Report
from analysis.datasets.hybrid_demo import clonal_study
from analysis.datasets.spike_in_demo import hybrid_study, umi_study
from analysis.errors import InputError
from analysis.kinetics.simulate import draw_genes, simulate_dataset

MAX_VALUES = 10**9  # cells x genes
REPLICATES = 3
_PLANTED = {"size": ["log10_b"], "frequency": ["log10_beta", "log10_gamma"]}
_FOLD = 3


def run(job: Job, args: Namespace) -> None:
    """Write the files, and say how to use them."""
    if args.cells * args.genes > MAX_VALUES:
        raise InputError(f"--cells times --genes may be at most {MAX_VALUES:,}")
    truth = _kinetics(job, args)
    _spike_ins(job, args)
    _alleles(job, args)
    _clones(job, args)
    commands = _commands(Path(args.out))
    report = Report("Simulated example inputs", "Wrote simulated inputs, with their truth in truth_*.csv.")
    report.heading("Try them")
    report.text(commands, code=True)
    report.text(
        f"counts.h5ad has two cell types in {REPLICATES} samples. In type B a tenth of the genes have "
        f"{_FOLD} times the burst size, and another tenth {_FOLD} times the frequency."
    )
    job.finish(report, {"truth": truth})
    if not args.quiet:
        print(f"\n{commands}")


def _commands(folder: Path) -> str:
    def path(name: str) -> str:
        return shlex.quote(str(folder / name))

    return "\n".join(
        [
            f"scnoise fit {path('counts.h5ad')} --group-by cell_type --replicate sample --out fits",
            "scnoise compare fits --out changes",
            f"scnoise decompose {path('umi_counts.csv')} --spikes {path('umi_spikes.csv')} --labels "
            f"{path('umi_batches.csv')} --kind umi --out noise",
            f"scnoise ase {path('allele_a.csv')} {path('allele_b.csv')} --spike-counts "
            f"{path('read_counts.csv')} --spikes {path('read_spikes.csv')} --features {path('snps.csv')} "
            "--kind reads --out alleles",
        ]
    )


def _kinetics(job: Job, args: Namespace) -> dict:
    rng = np.random.default_rng(args.seed)
    first = draw_genes(args.genes, rng=rng)
    first["planted"] = rng.permutation(np.resize(["size", "frequency", *["none"] * 8], args.genes))
    second = first.copy()
    for kind, columns in _PLANTED.items():  # rates are relative to the frequency, so they fall as it rises
        second.loc[first["planted"] == kind, columns] += np.log10(_FOLD) * (1 if kind == "size" else -1)
    sizes = {"A": args.cells // 2, "B": args.cells - args.cells // 2}
    types = {
        name: simulate_dataset(genes, sizes[name], rng=rng) for name, genes in (("A", first), ("B", second))
    }
    counts = concat(types, index_unique="_")
    obs = pd.DataFrame(index=pd.Index([f"cell{i + 1}" for i in range(args.cells)], dtype=object))
    obs["cell_type"] = pd.Categorical(np.repeat(list(sizes), list(sizes.values())))
    obs["sample"] = pd.Categorical([f"sample{i % REPLICATES + 1}" for i in range(args.cells)])
    layers = {name: counts.layers[name] for name in ("unspliced", "spliced")}
    AnnData(obs=obs, var=first[["length"]], layers=layers).write_h5ad(job.folder.staging / "counts.h5ad")
    job.write_table(obs.rename_axis("cell"), "labels.csv")
    job.write_table(first[["length"]].astype(int).rename_axis("gene"), "lengths.csv")
    truth = pd.concat({"A": first, "B": second}, names=["cell_type", "gene"])
    job.write_table(truth.reset_index("cell_type"), "truth_fit.csv")
    return types["A"].uns["truth"]


def _write_counts(job: Job, adata: AnnData, kind: str) -> None:
    job.write_table(adata.to_df().T.rename_axis("id"), f"{kind}_counts.csv")
    job.write_table(adata.var[["molecules"]].dropna().rename_axis("id"), f"{kind}_spikes.csv")


def _spike_ins(job: Job, args: Namespace) -> None:
    study = umi_study(n_genes=args.genes, rng=args.seed)
    study = study[study.obs["kept"] & (study.obs["condition"] == "2i")].copy()
    _write_counts(job, study, "umi")
    job.write_table(study.obs[["batch"]].rename_axis("cell"), "umi_batches.csv")
    genes = study.var[study.var["molecules"].isna()].rename(columns={"true_molecules_2i": "true_molecules"})
    job.write_table(genes[["true_molecules", "true_cv"]].rename_axis("gene"), "truth_decompose.csv")


def _alleles(job: Job, args: Namespace) -> None:
    study = hybrid_study(n_genes=args.genes, rng=args.seed)
    _write_counts(job, study["spikes"], "read")
    alleles = study["alleles"]
    for name in ("allele_a", "allele_b"):
        job.write_table(alleles.to_df(name).T.rename_axis("id"), f"{name}.csv")
    job.write_table(alleles.var[["gene"]].rename_axis("id"), "snps.csv")
    job.write_table(alleles.var.rename_axis("feature"), "truth_ase.csv")
    genes = alleles.var.drop_duplicates("gene")
    sets = [
        "\t".join([f"planted_{kind}", "simulated", *rows["gene"]]) for kind, rows in genes.groupby("planted")
    ]
    (job.folder.staging / "gene_sets.gmt").write_text("\n".join(sets) + "\n", encoding="utf-8")


def _clones(job: Job, args: Namespace) -> None:
    """Allelic UMIs without spike-ins. Their null needs many genes, whatever ``--genes`` is."""
    study = clonal_study(n_genes=300, n_cells=200, rng=args.seed)
    for name in ("allele_a", "allele_b"):
        job.write_table(study.to_df(name).T.rename_axis("id"), f"umi_{name}.csv")
    job.write_table(study.obs.rename_axis("cell"), "clones.csv")
    job.write_table(study.var.rename_axis("feature"), "truth_umi_ase.csv")
