#pragma once

// Matrix Market text, in digits that read back to the same bits.

#include <memory>
#include <string>

#include "core/comm.hpp"
#include "io/output/dense_results.hpp"
#include "io/output/row_writer.hpp"
#include "io/remarks.hpp"

namespace dspmv::matrix_market {

/// Collective. The general coordinate form, row by row.
template <WideScalar V>
std::unique_ptr<RowWriter<V>> create_matrix(const Comm& comm, const std::string& path, const RowShare<V>& share,
                                            Remarks remarks);

/// Collective. The general array form.
template <Scalar T>
void write_array(const Comm& comm, const std::string& path, const ArrayStretch<T>& array, Remarks remarks);

}  // namespace dspmv::matrix_market
