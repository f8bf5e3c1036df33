"""Sphinx's settings for the manual, which `make docs` builds. `_toc.yml` orders its pages."""

from featpop import __version__

project = "featpop"
release = __version__
extensions = ["myst_parser", "sphinx_external_toc"]
myst_heading_anchors = 4  # Links to headings then work as they do on GitHub.
html_theme = "furo"
html_title = f"featpop {release}"
html_show_copyright = False
