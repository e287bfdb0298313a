# Builds the release files of a tag, and attaches them to a draft release. See docs/releasing.md.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  SOURCE_URL: ${{ github.server_url }}/${{ github.repository }}

jobs:
  chart:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: |
          version=$(release/version.sh)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but deploy/chart/Chart.yaml says $version."
            exit 1
          fi
      - run: helm package deploy/chart --destination dist
      - uses: actions/upload-artifact@v7
        with:
          name: chart
          path: dist/*.tgz
          if-no-files-found: error

  linux:
    needs: chart
    runs-on: ubuntu-24.04
    # The package depends on the libraries of the system that builds it.
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install git and make
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git make
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      # For the one header that the static link takes from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: make dist image deb
      - run: make image ARCH=arm64
      - run: mv build/*.deb build/dist
      - name: Try the plugin
        run: |
          tar -xzf build/dist/kubectl-ebb-linux-amd64.tar.gz -C "$RUNNER_TEMP"
          cd "$RUNNER_TEMP" && ./kubectl-ebb explain -f examples/cluster.json
      - uses: actions/upload-artifact@v7
        with:
          name: linux
          path: |
            build/dist/*.deb
            build/dist/*.tar
            build/dist/*.tar.gz
          if-no-files-found: error

  macos:
    needs: chart
    strategy:
      matrix:
        include:
          - {runner: macos-15, platform: darwin-arm64}
          - {runner: macos-15-intel, platform: darwin-amd64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      PLATFORM: ${{ matrix.platform }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - name: Build the plugin
        run: |
          make configured
          PATH="$PWD/.tools/conda/bin:$PATH" cmake --build build --target kubectl-ebb
      - name: Pack it with its libraries
        run: release/pack.py build dist --platform "$PLATFORM" --prefix .tools/conda
      - name: Try it without the libraries that it was built against
        run: |
          rm -rf .tools build
          tar -xzf "dist/kubectl-ebb-$PLATFORM.tar.gz" -C "$RUNNER_TEMP"
          cd "$RUNNER_TEMP" && ./kubectl-ebb explain -f examples/cluster.json && ./kubectl-ebb simulate
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.platform }}
          path: dist/*.tar.gz
          if-no-files-found: error

  # The only job that may write. It runs no program that the others built.
  attach:
    needs: [linux, macos]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Write the checksums and the krew manifest
        run: release/manifest.py dist --url "$SOURCE_URL/releases/download/$GITHUB_REF_NAME"
      - name: Attach everything to a draft
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag \
            --title "ebb ${GITHUB_REF_NAME#v}" \
            --notes "See the [changes]($SOURCE_URL/blob/$GITHUB_REF_NAME/CHANGELOG.md)."
