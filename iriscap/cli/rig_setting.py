"""Sets the rig in config.toml, and keeps the file's other settings and its comments."""

import tomlkit
from tomlkit.exceptions import TOMLKitError

from iriscap.config import DEFAULT_RIG, Config, config_path
from iriscap.errors import BadInput
from iriscap.optics import Rig
from iriscap.store.files import make_folder, write_private

CAMERAS = {
    "hq16": "High Quality camera, 16 mm lens",
    "gs16": "Global Shutter camera, 16 mm lens",
    "module3": "Camera Module 3 NoIR",
}
CUSTOM = "custom"


def menu() -> str:
    return "\n".join(f"  {name:10}{camera}" for name, camera in CAMERAS.items())


def current() -> str:
    """The preset that the file names, or `CUSTOM` for a rig that it gives field by field."""
    rig = _read().get("rig", DEFAULT_RIG)
    return str(rig.get("preset", CUSTOM) if isinstance(rig, dict) else rig)


def edited(preset: str | None) -> str | None:
    """The file's text with this preset, or None to leave it. Raises BadInput unless the result would load."""
    if preset is None or preset == current() == CUSTOM:
        Config.load()
        return None
    Rig.preset(preset)
    document = _read()
    if not isinstance(table := document.get("rig"), dict):
        document["rig"] = preset
    elif "preset" in table:
        table["preset"] = preset
    else:
        raise BadInput(f"{config_path()} has a rig of its own: take its [rig] table out to use a preset.")
    try:
        Config(**document.unwrap())
    except BadInput as error:
        raise BadInput(f"{config_path()}: {error}") from error
    return document.as_string()


def save(text: str | None) -> None:
    if text is not None:
        make_folder(config_path().parent)
        write_private(config_path(), text.encode())


def _read() -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(config_path().read_text("utf-8-sig"))
    except FileNotFoundError:
        return tomlkit.document()
    except (TOMLKitError, UnicodeDecodeError) as error:
        raise BadInput(f"{config_path()}: {error}") from error
