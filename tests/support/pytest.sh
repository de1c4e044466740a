#!/usr/bin/env bash
# Runs pytest with the Python of the PATH if that has the modules, as in conda, and else with the system's.
set -euo pipefail
python=python3
python3 -c 'import h5py, pytest, scipy' 2>/dev/null || python=/usr/bin/python3
exec "$python" -B -m pytest -q -p no:cacheprovider "$@"
