# Build with `mkdocs build`, or preview with `mkdocs serve`.
site_name: thirtyone
site_description: Research on a game of hidden information, the card game 31
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [scripts/site_pages.py]
exclude_docs: measurements/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  palette: {primary: teal}
  features: [content.code.copy, navigation.sections, toc.integrate]

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [build/api]  # filled by the hook
          options:
            show_source: false
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_"]

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - How to:
      - Write an agent: how-to/agent.md
      - Write a network: how-to/network.md
      - Write a reward: how-to/reward.md
      - Write an algorithm: how-to/algorithm.md
      - Write a tabular algorithm: how-to/tabular.md
      - Measure exploitability: how-to/exploitability.md
      - Use another library: how-to/libraries.md
      - Run on a cluster: how-to/cluster.md
  - Understand:
      - Concepts: concepts.md
      - The curves: curves.md
      - Small games: small-games.md
      - The benchmark: benchmark.md
      - Results: results.md
  - Play:
      - Rules: rules.md
      - At the table: playing.md
      - Strategy: strategy.md
  - Reference:
      - Environments: environments.md
      - Encodings: encodings.md
      - Training: training.md
      - Evaluation: evaluation.md
      - Limits and promises: limits.md
  - Python API:
      - Overview: api.md
      - envs: api/envs.md
      - agents: api/agents.md
      - agents.search: api/agents.search.md
      - eval: api/eval.md
      - train: api/train.md
      - play: api/play.md
  - Project:
      - Changelog: changelog.md
      - Contributing: contributing.md
      - Architecture: architecture.md
