from pathlib import Path
from tempfile import TemporaryDirectory

import pytest


@pytest.fixture
def service_home(monkeypatch):
    """Not under tmp_path, which can be too long for a socket's address."""
    with TemporaryDirectory(prefix="iriscap-") as folder:
        monkeypatch.setenv("IRISCAP_HOME", folder)
        (Path(folder) / "config.toml").write_text('rig = "gs16"\n[access]\nattempt_s = 1\n')
        yield Path(folder)
