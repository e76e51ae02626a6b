#!/usr/bin/env bash
# Runs the programs as a user does: programs_test.sh CASE SOURCE_DIR BUILD_DIR
set -euo pipefail
source_dir=$2 build=$3
PATH=$build/bin:$build/tests/bin:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# expect STATUS PATTERN COMMAND...: the command exits with STATUS, and its output matches PATTERN.
expect() {
  local status=0 output
  output=$("${@:3}" 2>&1) || status=$?
  [[ $status == "$1" && $output =~ $2 ]] && return
  printf '%s\nexited with %s, expected %s and /%s/:\n%s\n' "${*:3}" "$status" "$1" "$2" "$output" >&2
  exit 1
}

guide() {
  expect 0 '^first: 15
custom: 2
membership: view 1: 3; view 2: 4; view 3: 3; ?
farm: 10 20 30 ?
nesting: \[25, 25, 25, 25\]
local nodes: \[1, 1\]
crew: \[1, 1, 1, 1\]
link: no error, \["server"\]$' env guide
}

examples() {
  expect 0 'on 3 members .*: equal to the serial product' matrix_product
  expect 0 '^7 x 7 on 4 members .*: equal to' matrix_product 7 0
  expect 2 usage matrix_product 0
  expect 0 $'majority: 42\nmajority after a crash: 42$' replicated_service
}

count_lines() {
  seq 300000 >long
  : >empty
  echo 'this file would stop CAF if it were read' >caf-application.ini
  for nodes in 0 2; do expect 0 $'^300000\n0\n1\nlocal: ' env count_lines $nodes long empty caf-application.ini; done
  expect 2 'cannot be started by hand' env count_lines node
}

grpbench() {
  local farm=(env grpbench farm --workers 3) small=(--tasks 30 --mean-ms 1)
  expect 0 $'30 tasks, 30.0 ms in all.*\nideal +10.00 +3.00' "${farm[@]}" "${small[@]}"
  expect 0 '"ideal_ms":15.0,' "${farm[@]}" "${small[@]}" --slow-worker 100 --format json
  expect 0 '"nodes":2,"tasks":30,"payload_bytes":5000,.*"runs":\[\{[^}]*\},\{[^}]*\}\]' \
    "${farm[@]}" "${small[@]}" --local-nodes 2 --payload-bytes 5000 --repeat 2 --format json
  expect 0 'on 3 workers in 3 local nodes' "${farm[@]}" "${small[@]}" --local-nodes 4
  expect 0 '30 tasks, 30.0 ms in all' "${farm[@]}" "${small[@]}" --profile growing
  for profile in normal heavy-tailed; do
    for run in 1.a 1.b 2.a; do
      expect 0 median "${farm[@]}" "${small[@]}" --profile $profile --seed ${run%.*} --save $profile.$run
    done
    expect 0 '^$' cmp $profile.1.a $profile.1.b
    expect 1 differ cmp $profile.1.a $profile.2.a
  done
  expect 0 "^$("${farm[@]}" "${small[@]}" --stddev-ms 0.25 | sed -n 1p)" "${farm[@]}" --replay normal.1.a
  { printf '\xef\xbb\xbf' && sed 's/$/\r/' normal.1.a && echo; } >edited
  expect 0 "^$("${farm[@]}" --replay normal.1.a | sed -n 1p)" "${farm[@]}" --replay edited

  expect 2 'File exists' "${farm[@]}" "${small[@]}" --save normal.2.a
  expect 2 'give --tasks and --mean-ms' "${farm[@]}"
  expect 2 'not a number' "${farm[@]}" --tasks 3 --mean-ms nan
  sed -i '4s/.*/-1/' normal.1.a
  expect 2 'normal.1.a:4: expected' "${farm[@]}" --replay normal.1.a
}

installed() {
  expect 0 grp-config.cmake cmake --install "$build" --component libraries --prefix "$scratch/prefix"
  cp -r "$source_dir/apps/matrix_product" .
  expect 0 'Build files' cmake -S matrix_product -B out -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix"
  expect 0 Linking cmake --build out
  expect 0 ': equal to the serial product' out/matrix_product 60 2
}

"$1"
