from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

plt.switch_backend("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of real data sets and files beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("no ../shared folder beside the checkout")
    return SHARED


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")
