site_name: morphcat
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.tabs, navigation.footer, content.code.copy, search.highlight, toc.follow]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}
extra_css: [wide.css]
extra:
  polyfills: [iframe-worker.js]

hooks: [scripts/site_pages.py]
plugins:
  - search
  - offline
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            show_labels: false
            separate_signature: true
            show_signature_annotations: true
            line_length: 80

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}  # anchors as GitHub makes them

nav:
  - Guide:
      - index.md
      - Overview: overview.md
      - guide/start.md
      - guide/look.md
      - guide/list.md
      - guide/images.md
      - guide/mosaic.md
      - guide/fractions.md
      - guide/spectra.md
      - guide/missing.md
      - guide/explore.md
      - guide/models.md
      - guide/mocks.md
      - guide/python.md
      - guide/publish.md
      - guide/upkeep.md
  - Reference:
      - reference/images.md
      - reference/archives.md
      - reference/tables.md
      - reference/corrections.md
      - reference/explorer.md
      - reference/runs.md
      - reference/mocks-and-mosaics.md
      - reference/queries.md
      - reference/exports.md
      - reference/operations.md
  - Methods:
      - methods/preparation.md
      - methods/morphometry.md
      - methods/sersic.md
      - methods/components.md
      - methods/isophotes.md
      - methods/colours.md
      - methods/shapelets.md
      - methods/hubble.md
      - methods/models.md
      - methods/detection.md
      - methods/mocks.md
  - Validation:
      - validation/index.md
      - validation/hubble.md
      - validation/fractions.md
      - validation/morphometry.md
      - validation/sersic.md
      - validation/multiband.md
      - validation/components.md
      - validation/isophotes.md
      - validation/colours.md
      - validation/shapelets.md
      - validation/models.md
      - validation/detection.md
      - validation/injection.md
      - validation/spoilt.md
      - validation/sdss.md
  - performance.md
  - Commands: commands.md
  - Python API: api.md
  - schema.md
  - architecture.md
  - Changelog: CHANGELOG.md
