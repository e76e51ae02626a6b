#!/usr/bin/env bash
# Uses the packages from outside the checkout: packages_test.sh CASE SOURCE_DIR BUILD_DIR
set -euxo pipefail
source_dir=$2 build=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
cp -r "$source_dir"/examples/building/* .
export GRPVALIDATE_SCHEMA_PATH=$scratch

skip() { echo "skipped: $1" && exit 77; }
finds_the_faults() { [[ $("$@" house.stp || true) == *"house.stp: invalid: 6 errors"* ]]; }

installed() {
  ! grep -q '^GRP_SANITIZE:STRING=.' "$build/CMakeCache.txt" || skip "the libraries need a sanitizer's runtime"
  cmake --install "$build" --prefix prefix
  finds_the_faults prefix/bin/grpvalidate check
  cp -r "$source_dir/apps/check_file" .
  cmake -S check_file -B out -G Ninja -DCMAKE_PREFIX_PATH="$scratch/prefix"
  cmake --build out
  finds_the_faults out/check_file
}

deb() {
  command -v dpkg-shlibdeps || skip "this is not Debian"
  cpack --config "$build/CPackConfig.cmake" -D CPACK_COMPONENTS_ALL=programs -D CPACK_DEBIAN_COMPRESSION_TYPE=gzip
  dpkg-deb --field grpvalidate_*.deb Depends >depends
  for needed in libarchive13 libcurl4 libtbb12; do grep -q $needed depends; done
  dpkg-deb --extract grpvalidate_*.deb root
  finds_the_faults root/usr/bin/grpvalidate check
  cmp <(zcat root/usr/share/man/man1/grpvalidate.1.gz) "$source_dir/docs/grpvalidate.1"
}

# Building the library again takes minutes, so without GRP_SLOW_TESTS only the example is compiled.
fetched() {
  git -C "$source_dir" rev-parse HEAD || skip "the sources are not in a git repository"
  mkdir consumer
  cat >consumer/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
include(FetchContent)
FetchContent_Declare(grp GIT_REPOSITORY file://$source_dir GIT_TAG $(git -C "$source_dir" rev-parse HEAD))
FetchContent_MakeAvailable(grp)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE grp::express)
END
  cp "$source_dir/apps/check_file/main.cpp" consumer
  cmake -S consumer -B out -G Ninja
  ninja -C out -t commands all >planned
  grep -q grp_express planned
  if grep grp_groups planned; then exit 1; fi
  ninja -C out CMakeFiles/consumer.dir/main.cpp.o
  [[ ${GRP_SLOW_TESTS:-} ]] || return 0
  cmake --build out --parallel "${JOBS:-$(nproc)}"
  finds_the_faults out/consumer
}

manual() {
  sed 's/\\-/-/g' "$source_dir/docs/grpvalidate.1" >manual
  for option in $("$build/bin/grpvalidate" check --help | grep -o -- '--[a-z-]*' | sort -u); do
    grep -q -- "$option" manual
    grep -q -- "$option" "$source_dir/docs/usage.md"
  done
}

"$1"
