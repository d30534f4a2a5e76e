import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def wheel():
    [path] = Path(os.environ["KCHECK_WHEEL_DIR"]).resolve().glob("kcheck-*.whl")
    return path
