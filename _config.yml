title: Recurrences to Arrays
author: The Recurrences to Arrays contributors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [".*", "**/__pycache__", benchmarks, docs, sure_core, tests]
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: "off"  # the site shows the stored outputs, which nbval checks

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

latex:
  use_jupyterbook_latex: false  # the PDF is printed from the site

sphinx:
  local_extensions: {book._tools.markup: .}
  config:
    # Jupyter Book's defaults, less those that call another host, and then the book's own.
    extensions:
      - myst_nb
      - jupyter_book
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinxcontrib.bibtex
      - book._tools.markup
      - book._tools.glossary
      - book._tools.search
      - book._tools.downloads
      - book._live.extension
    language: en_GB
    autodoc_typehints: none
    bibtex_default_style: plain
    myst_heading_anchors: 4
    myst_heading_slug_func: book._tools.markup.jupyter_anchor
    myst_dmath_double_inline: true
    nb_merge_streams: true
    nb_code_prompt_show: "Show the {type}"
    nb_code_prompt_hide: "Hide the {type}"
    mathjax_path: _live/vendor/tex-svg-full.js
    mathjax3_config:
      options: {enableMenu: false}  # the menu would fetch more of MathJax
    html_static_path: [book/_tools/static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_favicon: book/_tools/static/favicon.svg
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []  # or the search bar is doubled and the phone menu does not open
      home_page_in_toc: true
      use_fullscreen_button: false
      search_bar_text: Search this book
