#!/bin/sh
# Replays each fault of varied.cu on the device $1, and checks what is reported.
manifest=$(dirname "$0")/varied.kcheck.json
kcheck replay "$manifest" --device "$1" || exit 1
which=0
for expected in "'tile' at indices 256..259" "'spill' at index 64" "'window' at index 4" \
  "'view.data' at index 10" "atomic update of 'other'" "not aligned to 16" "fails: which != 7" \
  "multiplication overflows" "division by zero" "'steps' at index 4" "while another of its block waits"; do
  which=$((which + 1))
  report=$(kcheck replay "$manifest" --device "$1" --dim W=$which 2>&1)
  case "$?$report" in
  1*"$expected"*) ;;
  *) printf 'fault %s should say: %s\n%s\n' $which "$expected" "$report" && exit 1 ;;
  esac
done
