"""The console's private files, in `console/` in the data folder."""

from pathlib import Path

from iriscap.home import home


def path_of(name: str) -> Path:
    return home() / "console" / name


def save(name: str, content: bytes) -> None:
    from iriscap.store.files import make_folder, write_private

    make_folder(path_of(name).parent)
    write_private(path_of(name), content)
