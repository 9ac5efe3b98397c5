from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference output beside the checkout."""
    if not (SHARED / "mirror").is_dir():
        pytest.skip("needs the real data in ../shared")
    return SHARED
