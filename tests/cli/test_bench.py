import json

from typer.testing import CliRunner

from iriscap.cli.main import app


def test_every_stage_is_timed(tmp_path):
    arguments = ["bench", "--rig", "gs16", "--people", "20", "--rounds", "2", "--json"]
    result = CliRunner().invoke(app, arguments, env={"IRISCAP_HOME": str(tmp_path)})
    facts = json.loads(result.stdout)
    assert facts["rig"] == "gs16"
    assert {"Burst to eyes", "Eye to template", "Gabor codes", "Search 20 people"} < facts["stages_ms"].keys()
    assert not any(tmp_path.iterdir())


def test_an_unknown_rig_is_named():
    result = CliRunner().invoke(app, ["bench", "--rig", "hq17"])
    assert result.exit_code == 2
    assert "hq17" in result.stderr
