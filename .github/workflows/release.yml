# Builds one abi3 wheel for each platform, tries it, and attaches all to the release of a tag.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --locked --features gpu --manifest-path python/Cargo.toml --out dist
      - run: pip install dist/*.whl
      - name: Use it outside the checkout
        working-directory: ${{ runner.temp }}
        run: |
          trainer init
          trainer run configs/smoke.toml --set budget.updates=20
          trainer eval --agent pretrained --opponent random
          python -c "import boardgym; print(boardgym.solve('aggression:2x2'))"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/*.whl --repo "$GITHUB_REPOSITORY" --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
