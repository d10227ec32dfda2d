site_name: pymunk-eqs
site_dir: build/site
use_directory_urls: false  # So that the built pages can be read from disk.
theme: {name: readthedocs, highlightjs: false, navigation_depth: 3}
exclude_docs: "*.py"
validation:
  links: {anchors: warn, not_found: info}  # Some lead into the source; the tests follow those.
markdown_extensions: [pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_options: {warn_missing_types: false}
            docstring_section_style: list
            extensions: [docs/fence_doctests.py]
            filters: ["!^_"]
            heading_level: 2
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
