# What .ci/run cannot do on Linux: run the tests on a Mac, and make the Mac's archive and wheel.
name: macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  test:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      # macOS allows 256 open files by default, and the tests share one process.
      - run: ulimit -n 4096 && cargo test --locked --workspace --no-fail-fast

  package:
    runs-on: macos-15
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: .ci/package
      - run: |
          python3 -m venv "$RUNNER_TEMP/python"
          "$RUNNER_TEMP/python/bin/pip" install target/dist/*.whl
          "$RUNNER_TEMP/python/bin/land" demo
      - uses: actions/upload-artifact@v4
        with:
          name: land-macos
          path: target/dist/
