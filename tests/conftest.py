import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
os.environ["BAYESDSL_LANG"] = "en"  # whatever the system speaks


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """A scratch working folder with no screen, whose data/ holds the published tables and the synthetic ones."""
    for source in (ROOT / "examples/data", ROOT / "tests/reference/data"):
        shutil.copytree(source, tmp_path / "data", dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    return tmp_path
