"""`data_manifest.yaml`: each tier's files, the data sets made from them, and the roles that these fill."""

# ruff: noqa: RUF012 (pydantic copies the defaults of a `Section`)

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    PositiveInt,
    model_validator,
)

from analysis.datasets.sources import Address, AnyCase, Download, File, Hybrid, Name, Reads, Section, matching
from analysis.datasets.validated import read_yaml
from analysis.errors import InputError

MANIFEST = "data_manifest.yaml"


Grid = tuple[Annotated[int, Field(ge=2)], Annotated[int, Field(ge=2)]]


class Dataset(Section):
    """One data set.

    Attributes
    ----------
    standing
        Its relation to the papers: their ``original`` data, a ``subset`` of that, other real data as a
        ``stand-in``, or ``simulated``.
    loader
        ``module.function`` in `analysis.datasets`, called with `files` (as paths) and `options`.
    files
        Each is the name of one of the tier's files, or a path relative to the manifest.
    smoke_options
        These replace `options` in a smoke run.
    batch
        Marks unspliced and spliced counts. The data sets of a batch are fitted on one gene list.
    min_umis
        Barcodes are kept above this total. None: at the knee, or all of them if already filtered.
    authors_fit
        The file of Gorin & Pachter's own fit to these counts.
    cell_types_from
        A data set of the same cells with their types, for when these counts come without barcodes.
    """

    title: str | None = None
    credit: str | None = None
    standing: Annotated[Literal["original", "subset", "stand-in", "simulated"], AnyCase] = "stand-in"
    loader: Annotated[str, matching(r"\w+\.\w+", "module.function")] = "kinetics.counts"
    files: dict[str, str] = {}
    options: dict[str, Any] = {}
    smoke_options: dict[str, Any] = {}
    batch: Name | None = None
    chemistry: Annotated[Literal["v2", "v3"], AnyCase] | None = None
    min_umis: Annotated[int, Field(ge=0)] | None = None
    authors_fit: str | None = None
    cell_types_from: Name | None = None
    reads: Reads | None = None

    @property
    def simulated(self) -> bool:
        """Whether the project's own models made the data."""
        return self.standing == "simulated"


class Contrast(Section):
    """Cell types to compare, from ``types[0]`` to ``types[1]``, in each of the data sets."""

    datasets: Annotated[list[Name], Field(min_length=1)]
    types: Annotated[list[str], Field(min_length=2)]
    markers: dict[str, list[str]] = {}
    highlighted: dict[str, list[str]] = {}

    @model_validator(mode="after")
    def _known_types(self) -> Self:
        if unknown := {*self.markers, *self.highlighted} - set(self.types):
            raise ValueError(f"markers are given for {sorted(unknown)}, which types does not list")
        return self


class Roles(Section):
    """Which data sets the notebooks use for what; docs/data.md describes each role."""

    showcase: Name | None = None
    overview: list[Name] = []
    control: Name | None = None
    example_genes: list[str] = []
    technical_replicates: list[tuple[Name, Name]] = []
    biological_replicates: list[tuple[Name, Name]] = []
    chemistry_pairs: list[tuple[Name, Name]] = []
    cell_types: Contrast | None = None
    replicated_cell_types: Contrast | None = None
    lineage: Contrast | None = None
    poly_a: Name | None = None
    umi_spike_ins: Name | None = None
    more_umi_spike_ins: list[Name] = []
    smfish: Name | None = None
    pool_and_split: Name | None = None
    read_spike_ins: Name | None = None
    alleles: Name | None = None
    snps: Name | None = None
    x_inactivation: Name | None = None
    allele_time_course: Name | None = None
    gene_sets: Name | None = None
    kim_alleles: Name | None = None

    def uses(self) -> Iterator[tuple[str, str]]:
        """Each role with each data set that it names."""
        for role, value in self:
            if role == "example_genes" or not value:
                continue
            entries = value.datasets if isinstance(value, Contrast) else value
            for entry in [entries] if isinstance(entries, str) else entries:
                yield from ((role, name) for name in ([entry] if isinstance(entry, str) else entry))


KINETICS_ROLES = {
    "showcase",
    "overview",
    "control",
    "technical_replicates",
    "biological_replicates",
    "chemistry_pairs",
    "cell_types",
    "replicated_cell_types",
    "lineage",
}


class Settings(Section):
    """How much is computed. The defaults are the papers' own sizes."""

    genes: PositiveInt = 2500
    cell_type_genes: PositiveInt = 3500
    replicated_cell_type_genes: PositiveInt = 5000
    control_genes: PositiveInt = 1000
    grid: Grid = (20, 21)
    control_grid: Grid = (10, 11)
    draws: PositiveInt = 1000
    cells: PositiveInt | None = None


class Tier(Section):
    """One complete input to the notebooks."""

    description: str = ""
    settings: Settings = Settings()
    files: dict[Name, File] = {}
    datasets: Annotated[dict[Name, Dataset], Field(min_length=1)]
    roles: Roles = Roles()

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        for role, name in self.roles.uses():
            if name not in self.datasets:
                raise ValueError(f"the role {role} names {name!r}, which is not among the datasets")
            if role in KINETICS_ROLES and self.datasets[name].batch is None:
                raise ValueError(f"the role {role} needs unspliced and spliced counts: give {name} a batch")
        for name, file in self.files.items():
            if file.archive and not (file.archive in self.files and self.files[file.archive].url):
                raise ValueError(f"{name} is a member of {file.archive!r}, which is not a file with a url")
            if file.instead_of and file.instead_of not in self.files:
                raise ValueError(
                    f"{name} serves instead of {file.instead_of!r}, which is not among the files"
                )
        for name, dataset in self.datasets.items():
            if dataset.cell_types_from and dataset.cell_types_from not in self.datasets:
                raise ValueError(
                    f"{name} takes cell types from {dataset.cell_types_from!r}, which is unknown"
                )
        return self


class Manifest(Section):
    """The whole file.

    Attributes
    ----------
    smoke
        Replaces every tier's settings in a smoke run.
    references
        For `make counts`: tar archives that each hold a genome FASTA and a GTF.
    hybrids
        For `make alleles`.
    ena
        The address of the European Nucleotide Archive's file report.
    """

    format_version: Annotated[int, Field(ge=1, le=1)]
    smoke: Settings = Settings()
    references: dict[Name, Download] = {}
    hybrids: dict[Name, Hybrid] = {}
    ena: Address = "https://www.ebi.ac.uk/ena/portal/api/filereport"
    tiers: dict[Name, Tier]

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        for label, tier in self.tiers.items():
            if label.endswith("-smoke"):
                raise ValueError(f"the tier {label} needs another name: results/{label} is for smoke runs")
            for name, dataset in tier.datasets.items():
                if dataset.reads and dataset.reads.reference not in self.references:
                    raise ValueError(f"the reads of {name} need {dataset.reads.reference!r} under references")
        return self

    def tier(self, name: str) -> Tier:
        """The tier of that name."""
        if name not in self.tiers:
            raise InputError(f"{MANIFEST} has no tier {name!r}; it has {', '.join(self.tiers)}")
        return self.tiers[name]


def read_manifest(root: Path) -> Manifest:
    """Read and validate the manifest in the folder `root`."""
    return read_yaml(root / MANIFEST, Manifest)


def project_root() -> Path:
    """The nearest folder, from the working directory upwards, that holds a manifest."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / MANIFEST).is_file():
            return folder
    raise InputError(f"there is no {MANIFEST} in {Path.cwd()} or above it; work inside the scnoise checkout")
