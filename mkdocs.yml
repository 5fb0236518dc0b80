site_name: Statistical learning, checked
site_description: A short book of statistical learning in which a program has checked every step of every proof.
copyright: statlearn-ref is under the MIT licence.
strict: true

# No web font, repository widget or diagram service: a page asks nothing of any other host.
theme:
  name: material
  custom_dir: derivations/katex/static
  font: false
  logo: assets/logo.svg
  favicon: assets/logo.svg
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      toggle: { icon: material/weather-night, name: Switch to dark }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      toggle: { icon: material/weather-sunny, name: Switch to light }

extra_css:
  - katex/katex.min.css
  - assets/book.css
extra_javascript:
  - assets/book.js

hooks:
  - derivations/publish/hooks.py

watch:
  - derivations
  - statlearn_ref

exclude_docs: |
  /figures/
  /examples/
  /listings/
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - md_in_html
  - smarty
  - tables
  - toc:
      permalink: true
      toc_depth: 3
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.snippets:
      check_paths: true
  - pymdownx.superfences
  - derivations.publish:
      parallel: true

plugins:
  - search
  - autorefs
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_section_style: list
            filters: ["!^_"]
            group_by_category: true
            heading_level: 3
            inherited_members: true
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: false
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Home: index.md
  - The book:
      - 1. What statistical learning is: chapters/learning.md
      - 2. Assessing a model: chapters/assessment.md
      - 3. Bias and variance: chapters/bias-variance.md
      - 4. Least squares: chapters/least-squares.md
      - 5. Ridge and the lasso: chapters/shrinkage.md
      - 6. Nearest neighbours: chapters/nearest-neighbours.md
      - 7. Classification and the Bayes rule: chapters/classification.md
      - 8. Linear classifiers: chapters/linear-classifiers.md
      - 9. Smoothing splines: chapters/splines.md
      - 10. Additive models: chapters/additive-models.md
      - 11. Trees: chapters/trees.md
      - 12. Bagging and forests: chapters/bagging.md
      - 13. Boosting: chapters/boosting.md
      - A. Small lemmas: chapters/lemmas.md
      - B. Splines among all functions: chapters/all-functions.md
      - Common slips: slips.md
  - Labs:
      - Linear regression: labs/linear-regression.md
      - Resampling: labs/resampling.md
      - Splines and additive models: labs/splines.md
      - Trees: labs/trees.md
  - Tools:
      - Check the proofs: prove.md
      - Prove your own theorem: your-own-theorem.md
      - Work with SymPy: sympy.md
      - Check your notes: check.md
      - Playground: playground.md
      - Audit an estimator: audit.md
  - Look up:
      - Index of results: results.md
      - What rests on what: graph.md
      - Notation: notation.md
      - API reference: api.md
      - Proof language reference: language.md
      - The format of notes: notes-format.md
      - The laws: laws.md
      - The source of the proofs: source.md
  - About:
      - What is trusted: trust.md
      - Speed: speed.md
      - The data and the code: data.md
      - Publishing the site: publishing.md
      - Architecture: architecture.md
      - Development: development.md
