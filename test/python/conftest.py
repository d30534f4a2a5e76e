import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "bench/generators"))
pytest_plugins = ["pytester"]


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    os.environ.setdefault("KCHECK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
