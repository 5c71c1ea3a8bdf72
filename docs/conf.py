"""How Sphinx builds the manual and the API reference. Run `make docs`."""

from docutils import nodes
from sphinx.util import logging

project = "iriscap"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.viewcode"]

# The source folder is the whole repository, so that a link which works there works in the built pages too.
root_doc = "docs/contents"
include_patterns = ["*.md", "docs/*.md", "docs/*.rst", "hw/*.md"]
myst_heading_anchors = 4

default_role = "code"
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
python_maximum_signature_line_length = 100

html_theme = "furo"
html_title = "iriscap"
html_show_copyright = False


def require_docstring(app, domain, kind, content):
    documented = any(isinstance(child, nodes.paragraph) for child in content.children)
    if kind not in ("attribute", "data") and not documented:
        logging.getLogger(__name__).warning("%s has no docstring", content.parent[0]["fullname"])


def setup(app):
    app.connect("object-description-transform", require_docstring)
