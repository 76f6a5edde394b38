name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

jobs:
  suite:
    runs-on: ubuntu-24.04
    container: rust:1-trixie
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  native:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v5
      - run: cargo test --locked --package forge-system --package forge-primitives --package forge-mcp
      - run: cargo build --locked --bin forge-mcp
      - run: node tests/packages/smoke.mjs target/debug/forge-mcp

  # Its last part builds the packages.
  slow:
    runs-on: ubuntu-24.04
    container: rust:1-trixie
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test-slow
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: target/dist

  packaged:
    needs: slow
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: ubuntu-24.04, binary: linux-x64/forge-mcp }
          - { system: macos-15, binary: darwin-arm64/forge-mcp }
          - { system: macos-15-intel, binary: darwin-x64/forge-mcp }
          - { system: windows-2025, binary: win32-x64/forge-mcp.exe }
    runs-on: ${{ matrix.system }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - run: tar -xzf ./*.tgz
      - run: node tests/packages/smoke.mjs package/bin/${{ matrix.binary }}

  draft:
    if: github.ref_type == 'tag'
    needs: [suite, native, packaged]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: dist
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --verify-tag ./*
        env:
          GH_TOKEN: ${{ github.token }}
