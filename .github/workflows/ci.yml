name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - uses: mamba-org/setup-micromamba@v2
      - name: Install servers
        run: |
          sudo apt-get update
          sudo apt-get install -y postgresql pgbouncer
          mkdir -p .tools/browser/bin
          ln -s "$(command -v google-chrome)" .tools/browser/bin/chromium
      - run: make test

  other-systems:
    runs-on: ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.14"
      - run: python -m pip install --upgrade pip
      - run: python -m pip install --constraint constraints.txt ".[mongodb]" --group test
      - run: leveret demo
      # What needs no database server and no POSIX signal.
      - run: >-
          python -m pytest tests/core tests/stores/contract tests/testing tests/app/test_tasks.py
          tests/runtime/test_hooks.py tests/app/test_workflows.py tests/runtime/test_periodic.py
          -k "not postgres and not mongodb"

  coverage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y postgresql
      - run: make coverage
      - run: .venv/bin/coverage report --format markdown >> "$GITHUB_STEP_SUMMARY"

  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Lint, with ruff's bandit rules
        run: make lint
      - run: make docs
      - name: Audit the dependencies
        run: |
          python -m venv runtime
          runtime/bin/pip install --constraint constraints.txt ".[django,mongodb,otel]"
          runtime/bin/pip freeze --exclude leveret > runtime.txt
          pipx run pip-audit --no-deps --requirement runtime.txt
