# shellcheck shell=bash
# Shared by the scripts beside it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=${DSPMV_BUILD_DIR:-$root/build}

# Installs those of the named Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "dspmv: there is no apt here, so these must be installed already: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "dspmv: installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "dspmv: that takes root or sudo" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  [[ -v DSPMV_APT_UPDATED ]] || "${as_root[@]}" apt-get update -qq >&2
  export DSPMV_APT_UPDATED=1
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

install_build_packages() {
  install_packages g++ make cmake openmpi-bin libopenmpi-dev libhdf5-openmpi-dev libfmt-dev libcli11-dev \
    nlohmann-json3-dev libarchive-dev zlib1g-dev liblzf-dev libeigen3-dev libptscotch-dev catch2 \
    ocl-icd-opencl-dev opencl-clhpp-headers libviennacl-dev liblapacke-dev libmumps-dev libopenblas0-pthread
}

install_test_packages() {
  install_build_packages
  install_packages dpkg-dev file oclgrind pocl-opencl-icd python3-h5py python3-matplotlib python3-pytest python3-scipy
}

# configure CMAKE_OPTION...: the build folder remembers the options.
# shellcheck disable=SC2120
configure() {
  cmake -S "$root" -B "$build_folder" -DCMAKE_TARGET_MESSAGES=OFF ${DSPMV_WERROR:+"-DDSPMV_WERROR=$DSPMV_WERROR"} "$@" \
    >/dev/null
}

# Builds the named targets, and links ./dspmv to the program if that is in build/. It prints to standard error only.
build() {
  install_build_packages
  configure # each time, so that a toolkit or an NCCL that was installed since is found
  cmake --build "$build_folder" --parallel "$(nproc)" --target "$@" >&2
  [[ $build_folder != "$root/build" ]] || ln -sfn build/dspmv "$root/dspmv"
}
