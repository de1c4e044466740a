# shellcheck shell=bash
# Shared by the scripts beside it.

# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
cd "$root" || exit

# files PATTERN...: the names of those that git tracks or could track, each ended by a null.
files() {
  git ls-files -z --cached --others --exclude-standard "$@" | while IFS= read -r -d '' file; do
    [[ ! -f $file ]] || printf '%s\0' "$file"
  done
}

check_formatting() {
  install_packages git clang-format-19
  files '*.cpp' '*.hpp' '*.cu' '*.cuh' '*.cl' | xargs -0 clang-format-19 --dry-run --Werror
}

install_linters() {
  install_packages git clang-tidy-22 shellcheck python3-venv
  [[ -x build/linters/bin/pip ]] || python3 -m venv build/linters
  build/linters/bin/pip install --quiet --disable-pip-version-check ruff==0.14.0 mypy==1.18.2
}

check_scripts() {
  files '*.sh' '*.sbatch' slurm/submit scripts .ci/run .ci/lint | xargs -0 shellcheck -x
  files '*.py' | xargs -0 build/linters/bin/ruff check --no-cache --line-length 120 --extend-select E,I,B,UP
  files '*.py' ':!tests/*/test_*' | xargs -0 build/linters/bin/mypy --cache-dir build/mypy --strict --ignore-missing-imports
}
