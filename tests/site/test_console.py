"""The console's calls at a station, with a real server."""

import pytest

from iriscap import DeviceFault
from iriscap.config import Config
from iriscap.service.register_calls import RegisterCalls
from iriscap.service.results import Edits
from tests.access.visitors import enrol

pytestmark = pytest.mark.long

EDITS = {"hours": "Mon 09:00-12:00", "card": 7, "groups": ["lab"], "name": "Zoë"}


def edited(person):
    return {key: person.as_dict()[key] for key in EDITS}


def test_a_form_is_kept_whole_while_the_server_is_away(site, postgres):
    enrol(site.station, 1)
    door = site.add("door-1")
    postgres.stop()
    try:
        with pytest.raises(DeviceFault, match="The change is kept here"):
            RegisterCalls(site.station, Config()).amend("visitor-1", Edits(**EDITS))
    finally:
        postgres.start()
    site.sync(site.station, door)
    assert edited(door.person("Zoë")) == EDITS
