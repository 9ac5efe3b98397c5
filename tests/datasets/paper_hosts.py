"""Small simulated files in the layouts of the paper tier's hosts, and the manifest pointed at them."""

import gzip
import hashlib
import io
import pickle
import sys
from types import ModuleType
from unittest import mock
from urllib.parse import urlsplit

import h5py
import numpy as np
import pandas as pd
import yaml

from analysis.datasets import demo
from analysis.datasets.manifest import MANIFEST, read_manifest
from analysis.datasets.spike_in import SMFISH_GENES
from tests.datasets.host import checksum, tar
from tests.project import ROOT

PAPER = read_manifest(ROOT).tiers["paper"]
CELLS, GENES, EMPTY = 600, 150, 20
MARKERS = {
    species: [gene for genes in contrast.markers.values() for gene in genes]
    for species, contrast in (("human", PAPER.roles.cell_types), ("mouse", PAPER.roles.replicated_cell_types))
}


def symbols(species):
    named = MARKERS[species] + (PAPER.roles.example_genes if species == "human" else [])
    return [*named, *(f"{species}{i}" for i in range(GENES - len(named)))]


def loom(adata, barcodes, genes, min_umis):
    """As kb wrote them. One more gene, which has no length, lifts the cells above their threshold."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        for name in ("unspliced", "spliced"):
            bulk = (np.arange(len(barcodes)) < CELLS) * (min_umis + 1 if name == "spliced" else 0)
            counts = np.vstack([adata.layers[name][: len(barcodes)].toarray().T, bulk]).astype(np.float32)
            file.create_dataset(f"layers/{name}", data=counts, compression="gzip")
        file["matrix"] = np.zeros_like(counts)
        file["row_attrs/gene_name"] = np.array([*genes, "Unannotated"], dtype="S")
        file["col_attrs/barcode"] = np.array(barcodes, dtype="S")
    return buffer.getvalue()


MONOD = ModuleType("monod")


def record(name, **fields):
    """An object of one of Monod's classes."""
    made = vars(MONOD).setdefault(name, type(name, (), {"__module__": "monod"}))()
    vars(made).update(fields)
    return made


def pickled(made):
    with mock.patch.dict(sys.modules, monod=MONOD):
        return pickle.dumps(made, protocol=4)


def monod_counts(adata, genes):
    """A ``raw.sd`` file."""
    layers = np.array([adata.layers[name].toarray().T for name in ("unspliced", "spliced")], float)
    return pickled(record("SearchData", layers=layers, gene_names=np.array(genes), n_cells=adata.n_obs))


def monod_fit(adata, genes):
    """A pickle of Monod's layout, in which every grid point has the true parameters."""
    points = [(u, s) for u in np.linspace(-8, -5, 20).tolist() for s in np.linspace(-2.5, 0, 21).tolist()]
    result = record(
        "SearchResults",
        gene_names=np.array(genes[:40]),
        gene_log_lengths=np.log10(adata.var["length"].to_numpy()[:40]),
        n_cells=CELLS,
        param_estimates=np.tile(adata.var.filter(like="true_").to_numpy()[:40], (len(points), 1, 1)),
        klds=np.tile(0.1 + np.square(np.subtract(points, (-5.8, -0.75))).sum(axis=1)[:, None], 40),
        sp=record("InferenceParameters", sampl_vals=points),
        model=record("CMEModel", bio_model="Bursty", seq_model="Poisson"),
    )
    return pickled(result)


def geo_table(mirror, rng):
    ercc = pd.read_csv(mirror / "ercc_concentrations.txt", sep="\t", index_col="ERCC ID").iloc[:, 2]
    genes = pd.Series(rng.lognormal(5.5, 1.5, 1000), [*SMFISH_GENES, *map("g{}".format, range(991))])
    genes["Pou5f1"] = 3000
    columns = {}
    for sample in (f"{kind}_{medium}" for medium in ("2i", "serum") for kind in ("SC", "RNA")):
        for number in range(1, 81):
            variation = rng.gamma(5, 0.2, len(genes)) if sample.startswith("SC") else 1
            molecules = pd.concat([genes * variation, ercc * 0.36])
            umis = rng.poisson(molecules * rng.gamma(20, 0.0015 if number <= 40 else 0.002))
            columns[f"{sample}_{number}"] = pd.Series(umis * 1.002, molecules.index)
    return gzip.compress(pd.DataFrame(columns).rename_axis("GENENAME").to_csv(sep="\t").encode())


def serve_paper_tier(host, mirror, root, with_looms=True):
    """Serve every file, and write to `root` the real manifest with new addresses and smoke-sized settings."""
    rng = np.random.default_rng(0)
    files = {"GSE54695_data_transcript_counts.txt.gz": geo_table(mirror, rng)}
    clusters = pd.read_csv(mirror / "allen_cluster_annotation.csv").groupby("class_label")["cluster_id"].min()
    looms, fits, members = {}, {}, {"v2": ['"","x"'], "v3": ['"","x"']}
    for name, entry in PAPER.datasets.items():
        if not entry.batch:
            continue
        species = entry.options["genes"].removesuffix("_poly_a")
        types = ["1", "2", "3"] if species == "human" else ["Glutamatergic", "GABAergic"]
        at = (-5.8, -0.75) if entry.chemistry == "v3" else (-6.1, -1.0)
        design = {"types": dict.fromkeys(types, 1), "cells": CELLS, "genes": GENES}
        adata = demo.library(tissue=species, animal=name, name=name, at=at, **design)
        barcodes = ["".join(bases) for bases in rng.choice(list("ACGT"), (CELLS + EMPTY, 16))]
        labelled = list(zip(barcodes[:CELLS], adata.obs["cell_type"], strict=False))
        looms[f"home/data/loom/{entry.files['counts']}"] = loom(
            adata, barcodes, symbols(species), entry.min_umis
        )
        if name != "heart_1k_v2":  # an optional member that the record lacks
            member = PAPER.files[entry.authors_fit].member.replace("*", "")
            fits[f"fits/{member}"] = monod_fit(adata, symbols(species))
        cells = adata[:CELLS]
        selections = {entry.files["selected"]: cells}
        if entry.cell_types_from:
            by_type = PAPER.datasets[entry.cell_types_from].files.values()
            selections |= {
                file: cells[cells.obs["cell_type"] == t] for file, t in zip(by_type, types, strict=True)
            }
        for file, part in selections.items():
            fits[f"fits/{PAPER.files[file].member.replace('*', '')}"] = monod_counts(part, symbols(species))
        if entry.batch == "allen":  # the first cell was not clustered
            library = f"-1L8TX_181211_01_{entry.options['library']}"
            members[entry.chemistry] += [f'"{b}{library}",{clusters[label]}' for b, label in labelled[1:]]
        if "labels" in entry.files:
            table = "Barcode,Cluster\n" + "".join(f"{b}-1,{label}\n" for b, label in labelled)
            versions = {
                f"analysis/clustering/kmeans_{k}_clusters/clusters.csv": table.encode() for k in (3, 4)
            }
            files["pbmc_10k_v3_analysis.tar.gz"] = tar(versions)
        rows = zip(symbols(species), adata.var["length"], adata.var["poly_a"], strict=True)
        files[f"{species}_polya.txt"] = "".join(
            f"{gene} {length:.0f} {' '.join(str(int(n) >> k) for k in range(47))}\n"
            for gene, length, n in rows
        ).encode()
    files["allen_cluster_membership.csv"] = "\n".join(members["v3"]).encode()
    files["allen_v2_cluster_membership.csv"] = "\n".join(members["v2"]).encode()
    held = {"GP_2021_3_fits.tar.gz": tar(fits)} | ({"looms.tar.gz": tar(looms)} if with_looms else {})
    listing = host.add_record(7388133, held)

    manifest = yaml.safe_load((ROOT / MANIFEST).read_bytes())
    tier = manifest["tiers"]["paper"]
    for name, file in tier["files"].items():
        if "zenodo" in file:
            file["zenodo"] = listing
        elif "url" in file:
            content = files[name] if name in files else (mirror / name).read_bytes()
            *moved, path = (urlsplit(url).path for url in PAPER.files[name].urls)  # only the last one works
            urls = [*(f"http://{host.address}{old}" for old in moved), host.add(path, content)]
            file.update(url=urls, bytes=len(content))
            if file.get("checksum", "").startswith("git:"):
                file["checksum"] = "git:" + hashlib.sha1(b"blob %d\0%s" % (len(content), content)).hexdigest()
            elif name in files and "checksum" in file:
                file["checksum"] = checksum(content)
    tier["settings"] = manifest["smoke"]
    manifest["tiers"] = {"paper": tier}
    (root / MANIFEST).write_text(yaml.safe_dump(manifest, sort_keys=False))
