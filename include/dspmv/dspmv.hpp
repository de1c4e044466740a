#pragma once

// All of the library. library.md in the manual introduces it.

#include "dspmv/operators.hpp"
#include "dspmv/session.hpp"
#include "dspmv/solvers.hpp"
#include "dspmv/types.hpp"
