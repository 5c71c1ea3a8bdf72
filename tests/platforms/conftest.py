import shutil

import pytest


@pytest.fixture
def scratch(tmp_path):
    """A folder that is deleted at once: pytest would keep three runs' worth of Debian roots."""
    yield tmp_path
    shutil.rmtree(tmp_path)
