"""Remake this folder's files, pictures and tables: `python -m hw.build`. It needs the extra `kit`."""

from pathlib import Path

import matplotlib
from build123d import export_stl
from schemdraw import Drawing

from hw import circuits, gerbers, layout, printed, tables
from hw.rendering import render
from hw.routing import route
from hw.scenes import scenes


def make(folder: Path) -> None:
    files, images = folder / "files", folder / "images"
    files.mkdir(exist_ok=True)
    images.mkdir(exist_ok=True)

    copper = route(layout.all_pads())
    gerbers.write(copper, files / "board.zip")
    gerbers.draw(copper, images / "board.png")

    for part, turn in printed.FACE_DOWN.items():
        export_stl(printed.on_the_bed(part(), turn), files / f"{part.__name__}.stl", 0.02, 0.3)
    for name, (scene, seen_from) in scenes().items():
        render(scene, seen_from, images / f"{name}.png")

    matplotlib.use("agg")
    for circuit in (circuits.schematic, circuits.door):
        drawing = Drawing(canvas="matplotlib", show=False, fontsize=11, inches_per_unit=0.45)
        circuit(drawing)
        drawing.save(str(images / f"{circuit.__name__}.png"), transparent=False, dpi=90)

    for page in folder.glob("*.md"):
        page.write_text(tables.filled(page.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    make(Path(__file__).parent)
