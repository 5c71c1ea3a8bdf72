"""Where iriscap keeps its data."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    """The folder that IRISCAP_HOME names, or else the user's data folder."""
    return Path(os.environ.get("IRISCAP_HOME") or user_data_path("iriscap")).expanduser()
