"""The manual as a site: `sphinx-build -W docs site`."""

import sbmlkit

project, release = "sbmlkit", sbmlkit.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme = "furo"
myst_heading_anchors = 3
napoleon_use_ivar = True
autodoc_typehints = "description"
default_role = "code"
