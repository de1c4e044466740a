#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/hdf5/reader.hpp"

namespace dspmv::hdf5 {

/// The only dataset of two dimensions in a file need not be its matrix: it may hold the diagonals, the indices or the
/// triplets of a sparse one. Returns what suggests so, if anything does. `shape` is the dataset's as a matrix, and
/// `neighbours` are the other datasets of numbers in its group.
std::optional<std::string> sign_of_a_fragment(const Node& dataset, Shape shape, const std::vector<Node>& neighbours);

}  // namespace dspmv::hdf5
