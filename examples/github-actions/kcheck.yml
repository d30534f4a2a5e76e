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
        uses: actions/cache@v4
        with:
          path: kcheck.tar.gz
          key: kcheck-${{ vars.KCHECK_COMMIT }}
      - if: steps.built.outputs.cache-hit != 'true'
        uses: actions/checkout@v4
        with:
          repository: ${{ vars.KCHECK_REPOSITORY }}
          ref: ${{ vars.KCHECK_COMMIT }}
          path: source
      - if: steps.built.outputs.cache-hit != 'true'
        # NVIDIA's headers go along, for kernels that include them.
        run: |
          make -C source install PREFIX="$PWD/kcheck" CMAKE_FLAGS=-DKCHECK_BUILD_TESTS=OFF
          mkdir kcheck/cuda && cp -r source/.deps/cuda/nvidia/cu13/include kcheck/cuda/
          tar czf kcheck.tar.gz kcheck
      - uses: actions/upload-artifact@v4
        with: {name: kcheck, path: kcheck.tar.gz}

  check:
    needs: build
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: kcheck}
      - run: tar xzf kcheck.tar.gz -C "$RUNNER_TEMP"
      - uses: actions/cache@v4
        with:
          path: .kcheck-cache
          key: results-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: results-${{ matrix.shard }}-
      # The merge decides whether the run passes; it fails if a shard is missing or stale.
      - run: >
          KCHECK_CUDA_HOME="$RUNNER_TEMP/kcheck/cuda" "$RUNNER_TEMP/kcheck/bin/kcheck" kernels
          --shard ${{ matrix.shard }}/${{ strategy.job-total }} --cache .kcheck-cache
          -o shard-${{ matrix.shard }}.json || true
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json

  gate:
    needs: check
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {merge-multiple: true}
      - run: tar xzf kcheck.tar.gz -C "$RUNNER_TEMP"
      # Add `--baseline kcheck-baseline.json` to accept known findings. They are then left out of
      # the SARIF file, so GitHub closes their alerts.
      - run: >
          "$RUNNER_TEMP/kcheck/bin/kcheck" merge shard-*.json --quiet
          --format text,github -o kcheck.sarif -o kcheck.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: {name: report, path: kcheck.html}
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v3
        with: {sarif_file: kcheck.sarif}
