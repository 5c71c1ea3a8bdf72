import pytest

from iriscap import BadInput
from iriscap.formats.tables import read_table


def rows_of(path, **options):
    table = read_table(path, lambda header: {"name", "image"} <= set(header), "name and image", **options)
    return [cells for _, cells in table.rows]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        *((each, ["Søren", "李雷"]) for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")),
        ("cp1252", ["José Müller", "O\u2019Brien"]),
        ("cp1250", ["Łukasz Wałęsa"]),
        ("mac_roman", ["José Müller"]),
        ("cp1251", ["Иван Петров", "Мария Смирнова", "Алексей Кузнецов"]),
        ("cp932", ["山田 太郎", "さとう はなこ", "鈴木 一郎"]),
    ],
)
def test_any_separator_and_encoding_under_a_title(tmp_path, separator, encoding, names):
    rows = [
        ["A list, of names; in brief"],
        [],
        [" NAME ", "Image"],
        *([name, '"a, b;c.png"'] for name in names),
    ]
    (tmp_path / "list").write_bytes("\r\n".join(map(separator.join, rows)).encode(encoding))
    assert rows_of(tmp_path / "list") == [[name, "a, b;c.png"] for name in names]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (b"who,what\n", {}, "no row is a header with name and image"),
        (b"PK\3\4", {}, "save the sheet as CSV"),
        (b"name,image\n", {"encoding": "runes"}, "unknown encoding"),
        (b"name,image\n\xe9,a", {"encoding": "utf-8"}, "can't decode"),
    ],
)
def test_a_bad_table_is_explained(tmp_path, content, options, cause):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(BadInput, match=f"list: .*{cause}"):
        rows_of(tmp_path / "list", **options)


def test_a_huge_table_is_refused_unread(tmp_path):
    with (tmp_path / "list").open("wb") as file:
        file.truncate(2**33)
    with pytest.raises(BadInput, match="limit of 500 MB"):
        rows_of(tmp_path / "list")
