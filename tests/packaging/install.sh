#!/usr/bin/env bash
# What `cmake --install` and the packages give, used from elsewhere.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
tests=$(realpath "$(dirname "$0")/..")
build=$(dirname "$program")
unset LD_LIBRARY_PATH DSPMV
cd "$work"

# stands_alone FILE: it finds every library, CUDA's without the loader's cache, and looks for none in the checkout.
stands_alone() {
  local loader
  loader=$(readelf -l "$program" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
  expect 0 libmpi.so "$loader" --inhibit-cache --list "$1"
  readelf -d "$1" >>log
  ! grep -F -e "$build" -e "$(dirname "$tests")/" -e 'not found' log || fail "$1 does not stand alone"
}

try_prefix() {
  stands_alone "$1/bin/dspmv"
  stands_alone "$1"/lib*/libdspmv.so
  expect 0 passed "${launcher[@]}" 4 "$1/bin/dspmv" gen:poisson5:99x99
  expect 0 'back ends' "$1/bin/dspmv" --version
  expect 0 '.SH NAME' cat "$1/share/man/man1/dspmv.1"
  expect 0 '# The library' cat "$1/share/doc/dspmv/docs/library.md"

  # The batch scripts find the program that they came with.
  PATH=$work/slurm:$PATH SLURM_JOB_ID=1 expect 0 "$1/bin/dspmv a.mtx" \
    "$1/share/dspmv/slurm/submit" "$1/share/dspmv/slurm/multinode.sbatch" a.mtx

  expect 0 'Generating done' cmake -S "$1/share/doc/dspmv/examples" -B "$1.examples" -DCMAKE_PREFIX_PATH="$1"
  expect 0 'Built target own_rows' cmake --build "$1.examples" --parallel "$(nproc)"
  EXAMPLES=$1.examples "$tests/library/examples.sh" "$1/bin/dspmv" "${launcher[@]}"
}

if [[ -e $tests/../.git ]]; then
  expect 0 commit git -C "$tests" cat-file -t "$("$program" --version | grep -oE '[0-9a-f]{40}')"
fi

mkdir slurm
cat >slurm/sbatch <<'END'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
exec bash "$@"
END
cat >slurm/srun <<'END'
#!/bin/sh
while [ "${1#-}" != "$1" ]; do shift; done
echo "$(realpath "$1") $2"
END
chmod +x slurm/*

expect 0 dspmvConfig.cmake cmake --install "$build" --prefix first
mv first moved
try_prefix "$work/moved"

nm -DC --defined-only moved/lib*/libdspmv.so >log
! grep -E ' (fmt::|Eigen::|cuda|dspmv::(cuda|cpu|Comm)\b)' log || fail "the library exports what is its own"

expect 0 'tar.gz generated' cpack --config "$build/CPackConfig.cmake" -G TGZ
mkdir tarball
tar -xzf dspmv-*.tar.gz -C tarball --strip-components=1
try_prefix "$work/tarball"

# A .deb names the system's libraries, so it is made only of a build that uses those.
if command -v dpkg-shlibdeps >/dev/null && [[ -z ${CONDA_PREFIX:-} ]]; then
  expect 0 'deb generated' cpack --config "$build/CPackConfig.cmake" -G DEB
  expect 0 libhdf5 dpkg-deb --field dspmv_*.deb Depends
  dpkg-deb --extract dspmv_*.deb deb
  try_prefix "$work/deb/usr"
fi
