#pragma once

// A dense dataset may not mean the numbers that it stores: many programs keep a scale, a mask or more columns with it.

#include <optional>
#include <string>

#include "io/hdf5/reader.hpp"

namespace dspmv::hdf5 {

/// An attribute of the dataset that dspmv does not apply, and does not know to be a mere description.
std::optional<std::string> unknown_attribute(const Node& dataset);

/// PETSc and TRIQS keep the parts of complex numbers along a last axis of a real dataset, and mark it.
void refuse_paired_parts(const Node& dataset);

/// What in the file may change the meaning of the dataset, if anything does.
std::optional<std::string> sign_of_an_encoding(const Node& dataset);

}  // namespace dspmv::hdf5
