# The steps of .ci/run, each on a machine of its own.
name: pull request

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  step:
    name: make ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, test-dgl, test-sanitized, test-wheel, demo]
        python: ["3.11"]
        include:
          - target: test-latest
            python: "3.13"
          - target: test-newest
            python: "3.12"
          - target: test-lowest
            python: "3.10"
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make "$TARGET" ARGS="-q --junitxml=build/ci/$TARGET.xml"
        env:
          TARGET: ${{ matrix.target }}
      - uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.target }}
          path: build/ci/*.xml
          if-no-files-found: ignore

  skips:
    needs: step
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          path: build/ci
          merge-multiple: true
      - run: scripts/check-skips build/ci/*.xml
