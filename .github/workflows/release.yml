# A tag such as v1.2.3 makes a draft release. Started by hand on a branch, this only builds.
name: Release

on:
  push:
    tags: ["v[0-9]+.*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
      - name: Check that the tag is the crate's version
        if: github.ref_type == 'tag'
        run: |
          version=$(cargo pkgid --locked wristpass | sed 's/.*[#@]//')
          [ "$GITHUB_REF_NAME" = "v$version" ] || { echo "::error::Cargo.toml has $version"; exit 1; }
      - name: Install musl's C compiler, for SQLite and AWS-LC
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Build
        run: cargo build --release --locked --target "$TARGET"
      - name: Approve a prompt with it
        run: tests/smoke "target/$TARGET/release/wristpass"
      - name: Pack
        run: |
          folder=wristpass-$TARGET
          mkdir -p "$folder/completions"
          cp "target/$TARGET/release/wristpass" LICENSE README.md "$folder"
          cp -R docs deploy "$folder"
          "$folder/wristpass" completions bash >"$folder/completions/wristpass.bash"
          "$folder/wristpass" completions zsh >"$folder/completions/_wristpass"
          "$folder/wristpass" completions fish >"$folder/completions/wristpass.fish"
          tar -czf "$folder.tar.gz" "$folder"
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.target }}
          path: wristpass-*.tar.gz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum wristpass-*.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes \
            wristpass-*.tar.gz SHA256SUMS
