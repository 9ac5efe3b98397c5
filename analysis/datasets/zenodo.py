"""The files of a Zenodo record."""

from pathlib import PurePosixPath
from urllib.parse import quote

from analysis.datasets.download import get
from analysis.datasets.sources import File
from analysis.errors import InputError


def record_files(address: str) -> dict[str, File]:
    """Each file of the record at this API address, by name, with the host's own checksum.

    The address on the record's page comes first, because the API's own cannot resume a download.
    """
    page = address.rstrip("/").replace("/api/records/", "/records/")
    try:
        return {
            PurePosixPath(entry["key"]).name: File(
                url=[f"{page}/files/{quote(entry['key'])}", entry["links"]["self"]],
                checksum=entry["checksum"],
                bytes=entry["size"] or None,
            )
            for entry in get(address).json()["files"]
        }
    except (ValueError, KeyError, TypeError) as error:
        cause = error if isinstance(error, InputError) else "the reply is not a Zenodo record"
        raise InputError(f"Could not list {address}: {cause}.") from None
