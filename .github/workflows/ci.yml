name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install uv
      - run: uv run --locked pytest -n auto
      - run: uv run --locked vhb score --check

  everything:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # Ubuntu 24.04's bubblewrap has no overlays, and AppArmor there forbids user namespaces.
      # .ci/wine needs micromamba.
      - run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/tools" --override-channels -c conda-forge bubblewrap micromamba
          echo "$RUNNER_TEMP/tools/bin" >> "$GITHUB_PATH"
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: bash .ci/run
        env:
          VHB_CHROMIUM: /usr/bin/google-chrome
