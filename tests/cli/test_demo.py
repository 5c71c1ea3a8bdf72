import json

from PIL import Image
from typer.testing import CliRunner

from iriscap.cli.main import app


def test_the_demo_tells_its_whole_story(tmp_path):
    result = CliRunner().invoke(app, ["demo", "--save", str(tmp_path / "pictures"), "--json"])
    facts = json.loads(result.stdout)
    assert result.exit_code == 0 and len(facts["enrolled"]) == 2
    assert [visit["matched"] for visit in facts["visits"]] == [True, True, True, False, False]
    assert "living eye" in facts["visits"][-1]["reason"]
    assert facts["stages_ms"].keys() >= {"gates", "glints", "cascade", "circles", "encode", "search"}
    assert len(facts["pictures"]) == 6 and all(Image.open(path).width >= 1024 for path in facts["pictures"])
