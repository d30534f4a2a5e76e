# Copy to .github/workflows/. It checks the manifests below kernels/ in two shards.
# Set the repository variables KCHECK_REPOSITORY (owner/name) and KCHECK_COMMIT to the kcheck to use.
name: kcheck
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: apt-get update && apt-get install -y ca-certificates git make zstd
      - id: built
        uses: actions/cache@v6
        with:
          path: source/dist
          key: kcheck-wheel-${{ vars.KCHECK_COMMIT }}
      - if: steps.built.outputs.cache-hit != 'true'
        uses: actions/checkout@v7
        with:
          repository: ${{ vars.KCHECK_REPOSITORY }}
          ref: ${{ vars.KCHECK_COMMIT }}
          path: source
      - if: steps.built.outputs.cache-hit != 'true'
        run: make -C source wheel
      - uses: actions/upload-artifact@v7
        with: {name: wheel, path: source/dist/*.whl}

  check:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: {name: wheel}
      # The extra brings NVIDIA's headers, for kernels that include them.
      - run: |
          python3 -m venv "$RUNNER_TEMP/kcheck"
          "$RUNNER_TEMP/kcheck/bin/pip" install "$(echo kcheck-*.whl)[cuda]"
          echo "$RUNNER_TEMP/kcheck/bin" >> "$GITHUB_PATH"
      - uses: actions/cache@v6
        with:
          path: .kcheck-cache
          key: results-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: results-${{ matrix.shard }}-
      # The merge decides whether the run passes; it fails if a shard is missing or stale.
      - run: >
          kcheck kernels --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          --cache .kcheck-cache -o shard-${{ matrix.shard }}.json || true
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  gate:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      # The upload of SARIF needs `actions` in a private repository.
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with: {merge-multiple: true}
      - run: |
          python3 -m venv "$RUNNER_TEMP/kcheck"
          "$RUNNER_TEMP/kcheck/bin/pip" install kcheck-*.whl
          echo "$RUNNER_TEMP/kcheck/bin" >> "$GITHUB_PATH"
      # Add `--baseline kcheck-baseline.json` to accept known findings. They are then left out of
      # the SARIF file, so GitHub closes their alerts.
      - run: kcheck merge shard-*.json --quiet --format text,github -o kcheck.sarif -o kcheck.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with: {name: report, path: kcheck.html}
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v4
        with: {sarif_file: kcheck.sarif}
