import re
from pathlib import Path

import pytest
from PIL import Image

from iriscap.sim import Person

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    *sorted([*ROOT.glob("hw/*.md"), *ROOT.glob("docs/*.md")]),
]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_index_leads_to_every_page():
    index = (ROOT / "docs/index.md").read_text(encoding="utf-8")
    unlisted = {page.name for page in ROOT.glob("docs/*.md")} - set(re.findall(r"\]\(([\w-]+\.md)", index))
    assert unlisted == {"index.md"}


def test_the_architecture_names_every_package_and_only_files_that_exist():
    page, source = (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), ROOT / "iriscap"
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", page)
    assert [path for path in paths if path != "iriscap/" and not (source / path).exists()] == []
    assert {file.parent.name for file in source.glob("*/__init__.py")} <= {
        path.split("/")[0] for path in paths
    }
    for name, path in re.findall(r"`(?:\w+\.)?(\w+)` in `([\w/]+\.py)`", page):
        assert re.search(rf"(def|class) {name}\b", (source / path).read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", ["README.md", "docs/sdk.md"])
def test_the_first_example_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for shot, name in enumerate(("first", "second", "fourth")):
        Image.fromarray(Person(1).eye_image(shot=shot)).save(f"{name}.png")
    exec(re.search(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1], {})
    match, name = capsys.readouterr().out.splitlines()
    assert match.startswith("True 0.")
    assert name == "visitor-1"
