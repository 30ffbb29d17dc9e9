#!/usr/bin/env bash
# What `make sanitize` and `make fuzz` run. Usage: tools/sanitize.sh address|thread|fuzz [PARSER...]
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$(realpath .env)

build() {
  local folder=$1 sanitizers=$2 torch=$3
  cmake -S . -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release -DANYRIG_TESTS=ON \
    -DANYRIG_SANITIZE="$sanitizers" -DANYRIG_TORCH_PREFIX="$torch" -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_CXX_COMPILER="$prefix/bin/clang++-22" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_CXX_FLAGS="-isystem $prefix/include" -DCMAKE_BUILD_RPATH="$prefix/lib"
  ninja -C "$folder" -j "$JOBS" "${@:4}"
}

# The unit tests that do not match a pattern, then some of the command's.
run_tests() {
  ctest --test-dir "$1" --parallel "$JOBS" --output-on-failure --no-tests=error --timeout 1800 \
    --exclude-regex "$2"
  ANYRIG_BIN=$1/bin pytest --quiet -k "not memory" "${@:3}"
}

# Each has a corpus that grows from run to run. An input that fails is saved beside it.
fuzz() {
  local corpus=build-address/fuzz/$1
  mkdir -p "$corpus"
  PYTHONPATH=tests/cli python tests/fuzz/samples.py "$1" "$corpus"
  "build-address/bin/$1_fuzzer" "$corpus" -max_total_time="${FUZZ_S:-600}" -timeout=20 -malloc_limit_mb=1024 \
    -rss_limit_mb=2560 -artifact_prefix="$corpus-" -print_final_stats=1 >"$corpus.log" 2>&1 ||
    { tail -n 60 "$corpus.log" && return 1; }
  echo "$1: $(grep '^Done' "$corpus.log"), and nothing was found"
}

# A hundred repeats of one run, a measure of memory, and two results that Clang's build does not reproduce.
left_out="PoseRegion|TakesNoMoreMemory|LorryThatCrossesTheView|ClosesALoopAndBeats"

export ASAN_OPTIONS=allow_addr2line=1:exitcode=99
export UBSAN_OPTIONS=$ASAN_OPTIONS:print_stacktrace=1
export TSAN_OPTIONS=$ASAN_OPTIONS:halt_on_error=1:suppressions=$PWD/tools/thread-sanitizer.supp
case $1 in
  address)
    build build-address address,undefined "$(realpath .env-nn)"
    run_tests build-address "$left_out" tests/cli/test_{bags,bag_topics,calibration_files,faults,run}.py
    ;;
  thread)
    build build-thread thread ""
    export OPENCV_FOR_THREADS_NUM=1 OMP_NUM_THREADS=1 # the sanitizer cannot see how OpenMP orders its threads
    run_tests build-thread "$left_out" tests/cli/test_{bags,run}.py
    ;;
  fuzz)
    build build-address address,undefined "$(realpath .env-nn)" fuzzers
    parsers=("${@:2}")
    ((${#parsers[@]})) || parsers=(bags calibration checkpoints fleet maps)
    export -f fuzz
    printf '%s\n' "${parsers[@]}" | xargs --max-procs="$JOBS" --max-args=1 bash -c 'fuzz "$0"'
    ;;
esac
