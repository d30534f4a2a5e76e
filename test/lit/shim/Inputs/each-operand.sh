#!/bin/sh
# Replays invalid operands on the device $1, and checks what is reported.
device=$1 checks=$(dirname "$0")/../../checks
replay() {
  status=$1 expected=$2 file=$3
  shift 3
  report=$(kcheck replay "$checks/$file.cu" --device "$device" --arch sm_90 --grid 1 --block 64 --kernel "$@" 2>&1)
  case "$?$report" in
  "$status"*"$expected"*) ;;
  *) printf '%s should say: %s\n%s\n' "$*" "$expected" "$report" && exit 1 ;;
  esac
}
replay 1 "'count', which is in local memory" invalid-operand atomicOnLocal --shape 64
replay 0 "" invalid-operand readOnlyCache --shape 64 --arg from=1
replay 1 "'tile', which is in shared memory" invalid-operand readOnlyCache --shape 64 --arg from=2
replay 1 "'out', which is in global memory" invalid-operand generic --shape 64 --arg which=0
replay 1 "'weights', which is constant" invalid-operand constants --shape 64 --arg which=0
replay 0 "" invalid-operand parameter --shape 64 --arg change=0
replay 1 "a __grid_constant__ parameter" invalid-operand parameter --shape 64 --arg change=1
replay 0 "" operand-ranges barrier --arg count=64
replay 1 "a multiple of 32" operand-ranges barrier --arg count=48
replay 1 "from 1 to 1048575" operand-ranges mbarrier --arg arrivals=0 --arg bytes=0
replay 0 "" operand-ranges width --shape 64 --arg lanes=8
replay 1 "an address that is a multiple of 16" operand-ranges prefetch --shape 8 --arg first=2 --arg bytes=16
replay 1 "a stride of at least 8" operand-ranges stride --shape 256 --arg pitch=4
