#pragma once

// A square matrix as a graph, in which a row is joined to the columns that it uses. All of this is collective.

#include <string>

#include "partition/layout.hpp"

namespace dspmv {

/// Gives the ranks about equally many entries, and few edges between them. A rerun on as many ranks gives the same.
template <WideScalar V>
Layout cut_graph(const Comm& comm, const DistributedRows<V>& a);

/// Moves the rows to where `layout` has them. The columns keep their numbers.
template <WideScalar V>
DistributedRows<V> with_rows_in(const Layout& layout, DistributedRows<V> a);

/// The same, with the columns numbered as the rows are.
template <WideScalar V>
DistributedRows<V> with_rows_and_columns_in(const Layout& layout, DistributedRows<V> a);

/// Rank-local.
std::string scotch_version();

}  // namespace dspmv
