# Runs the Rust tests, and those that drive the real Claude Code and Codex, on macOS.
# It has never run, so it starts only by hand. docs/development/releasing.md says what is likely to fail.
name: macOS

on:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        part: [rust, claude, codex]
    runs-on: macos-15
    timeout-minutes: 60
    env:
      RUSTUP_TOOLCHAIN: stable
      # The usual folder is behind a link, and leaves too little room for a Unix socket's path.
      TMPDIR: /private/tmp
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --no-self-update
      # The runner has npm, Git, curl and Python.
      - name: Install tmux
        run: brew install tmux
      - name: Test
        run: tests/run ${{ matrix.part }}
