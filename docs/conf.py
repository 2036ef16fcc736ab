"""Settings of the manual's site: sphinx-build --fail-on-warning docs build/site"""

from sphinx.application import Sphinx

import skillinfer

project = "skillinfer"
release = skillinfer.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_external_toc"]

# The order of the pages is kept apart from them, so that each still reads well as a plain file.
external_toc_path = "toc.yml"
myst_heading_anchors = 3

default_role = "code"
autodoc_default_options = {"members": True, "member-order": "bysource"}
autodoc_typehints = "none"
autodoc_preserve_defaults = True
napoleon_use_rtype = False  # or the words before a colon in "Returns" are shown as a type

html_theme = "furo"
html_static_path = ["site.css"]
html_css_files = ["site.css"]
html_show_copyright = False

# Users get these from a method and never call them, so the site leaves out their constructors.
_RETURNED = {"Audit", "Evaluation", "Inspection", "Population", "Predictions", "Profile", "Results"}
_RETURNED |= {"Scales", "SearchResults", "SelectionEvaluation"}


def _signature(app: object, what: str, name: str, *rest: object) -> tuple[str, None] | None:
    is_returned = name.rpartition(".")[2] in _RETURNED and ".compat." not in name
    return ("", None) if what == "class" and is_returned else None


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", _signature)
