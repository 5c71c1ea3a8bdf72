import threading
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from iriscap.cli.context import open_reader


@pytest.fixture
def service_home(monkeypatch):
    """Not under tmp_path, which can be too long for a socket's address."""
    with TemporaryDirectory(prefix="iriscap-") as folder:
        monkeypatch.setenv("IRISCAP_HOME", folder)
        (Path(folder) / "config.toml").write_text('rig = "gs16"\n[access]\nattempt_s = 1\n')
        yield Path(folder)


@pytest.fixture
def running_reader(service_home, monkeypatch):
    """A simulated reader that serves presses on a thread."""
    monkeypatch.setattr("iriscap.access.timekeeping.clock_is_set", lambda: True)
    with open_reader(simulated=True) as reader:
        loop = threading.Thread(target=reader.run)
        loop.start()
        yield reader
        reader.stop()
        loop.join()
