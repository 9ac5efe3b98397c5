"""A tier's data, as steps and notebooks see it."""

import importlib
import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Any

from analysis.datasets import fetch
from analysis.datasets.manifest import MANIFEST, Dataset, project_root, read_manifest
from analysis.errors import InputError
from analysis.replication import claims, sources
from analysis.replication.availability import filled, is_complete
from analysis.replication.cache import Recorder, query, step

if TYPE_CHECKING:
    from anndata import AnnData


class Study(Recorder):
    """One tier of the manifest.

    Parameters
    ----------
    tier
        Its name, such as ``demo``, ``sample`` or ``paper``.
    smoke
        Whether to work on few cells and genes, with results of their own under ``results/<tier>-smoke``.
    root
        The folder of the manifest; by default the nearest one from the working directory upwards.
    """

    def __init__(self, tier: str = "demo", smoke: bool = False, *, root: Path | None = None) -> None:
        if not isinstance(smoke, bool):
            raise InputError(f"smoke must be True or False, not {smoke!r}")
        self.tier, self.smoke = tier, smoke
        self.root = (root or project_root()).resolve()
        self.manifest = read_manifest(self.root)
        self._tier = self.manifest.tier(tier)
        self.downloads = self.root / "data" / tier
        self._missing: set[str] | None = None
        super().__init__(self.root / "results" / (f"{tier}-smoke" if smoke else tier))

    @query
    def setting(self, name: str) -> Any:
        """How much to compute; see `analysis.datasets.manifest.Settings`."""
        return getattr(self.manifest.smoke if self.smoke else self._tier.settings, name)

    @query
    def role(self, name: str) -> Any:
        """What fills a role of `analysis.datasets.manifest.Roles`: None or an empty list if nothing does.

        The role ``counts`` is filled by every data set of unspliced and spliced counts.
        """
        if name == "counts":
            return [key for batch in self.batches().values() for key in batch]
        if name == "control" and self._tier.roles.control is None:
            return self.role("showcase")
        if name == "showcase" and self._tier.roles.showcase is None:
            return next(iter(self.role("counts")), None)
        return filled(self._tier, name, self.missing())

    @query
    def dataset(self, name: str) -> Dataset:
        """A data set's entry in the manifest."""
        if name not in self._tier.datasets:
            raise InputError(f"the tier {self.tier} has no data set {name!r}")
        entry = self._tier.datasets[name]
        return entry if entry.title else entry.model_copy(update={"title": name})

    @query
    def batches(self) -> dict[str, list[str]]:
        """Every data set of unspliced and spliced counts, by batch."""
        batches: dict[str, list[str]] = {}
        for name, entry in self._tier.datasets.items():
            if entry.batch and is_complete(self._tier, name, self.missing()):
                batches.setdefault(entry.batch, []).append(name)
        return batches

    @query
    def batch(self, name: str) -> list[str]:
        """The data sets that share a gene list with `name`, itself included."""
        with self.recording():  # other batches are no input
            batches = self.batches()
        return batches.get(self.dataset(name).batch or "", [])

    @query
    def published(self, claim: str) -> claims.Claim:
        """A claim's entry in its paper's claims file."""
        return claims.lookup(claim)

    def missing(self) -> set[str]:
        """The tier's files that could not be fetched. Their data sets fill no role, and are in no batch."""
        if self._missing is None:
            self._missing = fetch.missing(self._tier.files, self.downloads)
        return self._missing

    def check_complete(self) -> None:
        """Raise an error that lists the `missing` files, if there are any, and how to supply them."""
        fetch.check_complete(self._tier.files, self.downloads)

    def file(self, name: str) -> Path:
        """The path of one of the tier's files, fetched if need be, or of a file beside the manifest."""
        if name in self._tier.files:
            fetch.fetch(self._tier.files, self.downloads, [name])
        elif not self._path(name).exists():
            raise InputError(
                f"{MANIFEST} names {name!r}, which is neither among the files of the tier {self.tier} "
                f"nor found at {self._path(name)}"
            )
        self.file_state(name)
        return self._path(name)

    def fetch(self) -> None:
        """Check that the files named by path exist, and get all of the tier's own that can be had."""
        for entry in self._tier.datasets.values():
            for name in filter(None, [*entry.files.values(), entry.authors_fit]):
                if name not in self._tier.files:
                    self.file(name)
        self._missing = None
        fetch.fetch(self._tier.files, self.downloads)

    def _path(self, name: str) -> Path:
        return self.downloads / name if name in self._tier.files else self.root / Path(name).expanduser()

    @query
    def file_state(self, name: str) -> Any:
        """What stands for a file's content: its checksum, or else the size and time of what it holds."""
        if name in self._tier.files and self._tier.files[name].checksum:
            return self._tier.files[name].checksum
        path = self._path(name)
        files = sorted(filter(Path.is_file, [path, *path.rglob("*")]))
        states = [
            (str(file.relative_to(path)), file.stat().st_size, file.stat().st_mtime_ns) for file in files
        ]
        return self._tier.files.get(name), states

    def load(self, name: str) -> Any:
        """What the data set's loader returns. It runs once; later calls read the converted copy."""
        return load(self, name)

    def counts(self, name: str) -> "AnnData":
        """Unspliced and spliced counts of the data set's kept cells."""
        return counts(self, name)

    def authors_fit(self, name: str) -> Any:
        """Gorin & Pachter's own fit to the data set, or None if the tier lacks it."""
        from analysis.io.containers import monod

        file = self.dataset(name).authors_fit
        return monod.read_monod_fit(self.file(file)) if file and self.file(file).exists() else None


@step
def load(study: Study, name: str) -> Any:
    """Run a data set's loader."""
    entry = study.dataset(name)
    module, function = entry.loader.split(".")
    source = sources.PACKAGE / "datasets" / f"{module}.py"
    loader = source.is_file() and getattr(
        importlib.import_module(f"analysis.datasets.{module}"), function, None
    )
    if not callable(loader):
        raise InputError(
            f"the data set {name} names the loader {entry.loader}, which analysis.datasets lacks"
        )
    arguments: dict[str, Any] = {key: study.file(file) for key, file in entry.files.items()}
    arguments |= entry.options | (entry.smoke_options if study.smoke else {})
    signature = inspect.signature(loader)
    if "load" in signature.parameters:
        arguments["load"] = study.load
    try:
        signature.bind(**arguments)
    except TypeError as error:
        raise InputError(
            f"the files and options of {name} do not suit {entry.loader}: {error}. "
            f"It takes {', '.join(key for key in signature.parameters if key != 'load')}"
        ) from None
    return loader(**arguments)


@step
def counts(study: Study, name: str) -> "AnnData":
    """Keep a data set's cells."""
    from analysis.datasets import cells

    return cells.keep(study.load(name), min_umis=study.dataset(name).min_umis, most=study.setting("cells"))
