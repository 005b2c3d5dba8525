from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def node_modules():
    path = Path(__file__).parents[2] / ".tools/contract/node_modules"
    assert path.is_dir(), "run `make contract`, which installs GitHub's own descriptions"
    return path
