"""The entries of the manifest that say where files and reads come from."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveInt,
    model_validator,
)

from analysis.procedure import Procedure


def matching(pattern: str, meaning: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"{text!r} must be {meaning}")
        return text

    return AfterValidator(check)


# Names become file names and Make targets, so they hold nothing that a shell or Make would act on.
Name = Annotated[str, matching(r"\w[\w.+-]{0,119}", "a name made of letters, digits and _ . + -")]
Address = Annotated[str, matching(r"https?://\S+", "an http or https address")]
Checksum = Annotated[
    str,
    matching(
        r"(?i)sha256:[0-9a-f]{64}|md5:[0-9a-f]{32}|git:[0-9a-f]{40}", "sha256:, md5: or git: and a hash"
    ),
    AfterValidator(str.lower),
]
AnyCase = BeforeValidator(lambda word: str(word).lower())


class Section(BaseModel):
    """A part of the manifest. A key that is not known is a mistake, not a comment."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, keys: Any) -> Any:
        return (
            {key: value for key, value in keys.items() if value is not None}
            if isinstance(keys, dict)
            else keys
        )


class File(Section):
    """Where one file comes from: an address, or a member of an archive or of a Zenodo record.

    Attributes
    ----------
    url, checksum, bytes
        The address, or several to try in order, and what is known of the file beforehand.
        ``git:`` is a Git blob id.
    zenodo
        The API address of a record, whose files and archives are searched for `member`.
    archive
        The name of another file of the tier, which is searched for `member`.
    member
        The end of the member's path, in whole components.
    optional
        Whether the tier can do without the member.
    instead_of
        Another file of the tier. This one is fetched, and serves, only where that one cannot be had.
    """

    url: Address | Annotated[list[Address], Field(min_length=1)] | None = None
    checksum: Checksum | None = None
    bytes: PositiveInt | None = None
    zenodo: Address | None = None
    archive: Name | None = None
    member: str | None = None
    optional: bool = False
    instead_of: Name | None = None
    licence: str | None = None

    @property
    def urls(self) -> list[str]:
        """Its addresses; none for a member."""
        return [self.url] if isinstance(self.url, str) else self.url or []

    @property
    def name(self) -> str:
        """The file's name at its first address."""
        return PurePosixPath(urlsplit(self.urls[0]).path).name

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.url, self.zenodo, self.archive)) != 1:
            raise ValueError("give exactly one of url, zenodo and archive")
        if (self.url is None) != (self.member is not None):
            raise ValueError("member goes with zenodo or archive, and each of them needs it")
        return self


def _has_address(file: File) -> File:
    if not file.urls:
        raise ValueError("give a url")
    return file


Download = Annotated[File, AfterValidator(_has_address)]


class Reads(Section):
    """The reads from which `make counts` rebuilds a data set: a tar of FASTQ files, or an SRA accession."""

    reference: Name
    archive: Download | None = None
    accession: Name | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.archive is None) == (self.accession is None):
            raise ValueError("give exactly one of archive and accession")
        return self


class Hybrid(Section):
    """The cells of a cross, whose alleles `make alleles` counts from paired reads.

    Attributes
    ----------
    genome, annotation, variants, indels, spike_ins
        The reference's FASTA and GTF, the VCFs, and the spike-ins' FASTA: each a download or a path.
    parents
        The VCF's samples for alleles A and B, as for `analysis.io.variants.read_snps`.
    accessions, fastqs
        The reads: at ENA, where each sample is a cell; or a folder of FASTQ files.
    """

    genome: Download | str
    annotation: Download | str
    variants: Download | str
    indels: Download | str | None = None
    spike_ins: Download | str | None = None
    parents: tuple[str, str]
    accessions: list[Name] = []
    fastqs: str | None = None
    aligner: Annotated[Literal["gsnap", "hisat2"], AnyCase] = "gsnap"
    read_length: PositiveInt = 100
    fragment_length: PositiveInt = 300
    procedure: Annotated[Procedure, AnyCase] = "default"
