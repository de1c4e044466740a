#!/usr/bin/env bash
# The programs of examples/, as they are built in the folder EXAMPLES.
set -euo pipefail
# shellcheck source=tests/support/shell.sh
source "$(dirname "$0")/../support/shell.sh"
choose_device

expect 0 'b[0] = 3, A^2 has 1494 entries, x[0] = 1.000000' "${launcher[@]}" 3 "${EXAMPLES:?}/own_rows"
# -2 cos(2 pi j / 75), for j = 0, 1 and -1
expect 0 'levels: -2.000000 -1.992986 -1.992986' "${launcher[@]}" 3 "$EXAMPLES/own_operator"
# -2 cos(2 pi (j + 1/4) / 75), for j = 0, -1 and 1
expect 0 'levels: -1.999561 -1.996053 -1.989044' "${launcher[@]}" 3 "$EXAMPLES/complex_rows"
# as SciPy's direct solver finds it
expect 0 'heat in the corner 0.003102' "${launcher[@]}" 3 "$EXAMPLES/heat_steps"
if [[ ${on_device[1]} == cuda ]]; then
  expect 0 'A^2 has 300 entries, x[99] = 4.000000' "${launcher[@]}" 3 "$EXAMPLES/rows_on_gpu"
fi
