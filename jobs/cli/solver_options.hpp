#pragma once

// The command lines of eigs, svds and lsqr.

#include <string>

#include <CLI/CLI.hpp>

#include "jobs/cli/options.hpp"

namespace dspmv {

/// Each returns an example.
std::string define_eigs(CLI::App& app, Options& options);
std::string define_svds(CLI::App& app, Options& options);
std::string define_lsqr(CLI::App& app, Options& options);

/// After parsing. Fills in the defaults that depend on other options, and refuses what would have no effect.
void settle_solver_options(const CLI::App& app, Options& options);

}  // namespace dspmv
