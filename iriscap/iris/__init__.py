"""Image to template, a file per stage."""
