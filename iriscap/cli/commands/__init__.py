"""Each module here adds its `commands`, a `typer.Typer`, to the program.

Modules import the rest of iriscap inside their commands, so that `--help` loads neither numba nor OpenCV.
"""
