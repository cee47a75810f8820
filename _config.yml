title: Learning under concept drift
author: the driftlib developers
copyright: "2026"
only_build_toc_files: true

# `driftlib book` runs the notebooks through papermill before Jupyter Book sees them.
execute:
  execute_notebooks: "off"

# Left empty, the address is taken from the git remote. While neither names a repository on GitHub,
# the book has no source, Binder or Colab buttons.
repository:
  url: ""
  branch: main

latex:
  use_jupyterbook_latex: false # it would turn the figure numbers on again

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath, substitution]

sphinx:
  recursive_update: true
  config:
    # Given in full to leave out Jupyter Book's Thebe, whose script fails on every page.
    extensions:
      - driftlib.publishing.sphinx_site
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.intersphinx
      - sphinx.ext.napoleon
      - sphinx.ext.viewcode
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
    autodoc_default_options:
      exclude-members: set_fit_request, set_partial_fit_request, set_predict_request, set_score_request, set_transform_request
    autodoc_member_order: bysource
    autodoc_typehints: none
    copybutton_exclude: .linenos, .gp, .go
    html_css_files: [driftlib.css]
    html_js_files: [driftlib.js]
    html_static_path: [book/_static]
    html_theme_options:
      navbar_persistent: [] # or search shows twice and the phone menu does not open
    myst_heading_anchors: 3
    myst_heading_slug_func: driftlib.publishing.sphinx_site.jupyter_anchor
    # Types are prose, such as "ndarray of shape (n,)", so none of them may become a link.
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_param: false
    napoleon_use_rtype: false
    nb_merge_streams: true
    # page.figure gives Jupyter HTML, and the book a directive that shows the figure's files.
    nb_mime_priority_overrides: [[html, text/markdown, 5]]
    nb_render_markdown_format: myst
    numfig: false # the only figure numbers are the papers' own
