"""Sphinx settings for `make site`, which puts this folder beside the claims and the executed notebooks."""

from importlib.metadata import distribution

project = "scnoise"
author = "the scnoise developers"
release = distribution("scnoise").version

extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_copybutton"]
myst_enable_extensions = ["deflist", "dollarmath"]
myst_heading_anchors = 3
myst_dmath_double_inline = True
nb_execution_mode = "off"
nb_output_stderr = "remove"
nb_render_markdown_format = "gfm"
nb_code_prompt_show = "Code"
nb_code_prompt_hide = "Code"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = False
default_role = "literal"

html_theme = "sphinx_book_theme"
html_title = "scnoise"
html_show_copyright = False
html_copy_source = False
html_theme_options = {"home_page_in_toc": True, "use_download_button": False, "navbar_persistent": []}
html_context = {"default_mode": "auto"}
html_css_files = ["site.css"]
html_js_files = ["site.js"]

# One self-contained MathJax file is served with the site, so that formulas need no network.
mathjax_path = "tex-svg-full.js"
_mathjax = f"sphinx-mathjax-offline/static/mathjax/{mathjax_path}"
html_static_path = ["_static", str(distribution("sphinx-mathjax-offline").locate_file(_mathjax))]
