from pathlib import Path

import pytest
from hypothesis import settings

from analysis.datasets.manifest import read_manifest

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"
SAMPLE = Path(__file__).resolve().parents[1] / "data" / "sample"


class FetchedSample:
    """Stands for the shared folder where only its public files are at hand, from `make fetch DATA=sample`."""

    def __truediv__(self, path):
        folder, _, name = str(path).partition("/")
        if folder != "mirror":
            pytest.skip(f"needs ../shared/{folder}")
        return SAMPLE / name


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference output beside the checkout."""
    if not (SHARED / "mirror").is_dir():
        if not all(
            (SAMPLE / name).is_file() for name in read_manifest(SAMPLE.parents[1]).tiers["sample"].files
        ):
            pytest.skip("needs real data: make fetch DATA=sample")
        return FetchedSample()
    return SHARED
