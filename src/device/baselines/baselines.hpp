#pragma once

// Other libraries' products, with which the benchmarks compare ours. Only the program links them. One that cannot take
// its operands, or cannot run on this device, throws bad input.

#include <array>

#include "device/baselines/cusparse_arrays.hpp"
#include "device/context.hpp"
#include "device/local_matrix.hpp"

namespace dspmv::baselines {

enum class Library : std::uint8_t { cusparse, eigen, viennacl };

/// Whether this build has it, and it runs on these devices.
bool can_run(Library library, const Context& context);

enum class Spmv : std::uint8_t {
  cusparse,  ///< CSR, with the first algorithm.
  cusparse_alg2,
  cusparse_sell,        ///< For one vector.
  cusparse_alg3,        ///< For a block.
  cusparse_by_columns,  ///< For a block whose memory holds one vector after another.
  eigen,
  viennacl_csr,  ///< ViennaCL takes one real vector.
  viennacl_coo,
  viennacl_ell,
  viennacl_sell,
  viennacl_hyb,
};

enum class Spgemm : std::uint8_t { alg1, alg2, alg3 };
inline constexpr std::array spgemm_algorithms{Spgemm::alg1, Spgemm::alg2, Spgemm::alg3};

constexpr std::string_view name_of(Spmv baseline) {
  constexpr std::array names{"cusparse",    "cusparse-alg2", "cusparse-sell", "cusparse-alg3", "cusparse-by-columns",
                             "eigen",       "viennacl-csr",  "viennacl-coo",  "viennacl-ell",  "viennacl-sell",
                             "viennacl-hyb"};
  return names.at(static_cast<std::size_t>(baseline));
}

constexpr std::string_view name_of(Spgemm baseline) {
  constexpr std::array names{"cusparse-alg1", "cusparse-alg2", "cusparse-alg3"};
  return names.at(static_cast<std::size_t>(baseline));
}

/// How a product with the transpose is had: from a transposed copy, or by cuSPARSE's own transposed product.
enum class Transposition : std::uint8_t { copy, in_place };

template <Scalar T>
BlockConverter<T> converter_for(const Context& context, Spmv baseline,
                                Transposition transposition = Transposition::copy);

/// Runs all the phases of one of cuSPARSE's algorithms.
template <Scalar T>
using Product = std::function<CusparseArrays<T>(Spgemm)>;

/// The operands must outlive it.
template <Scalar T>
Product<T> prepare_product(const Context& context, const DeviceCsr<T>& a, const DeviceCsr<T>& b);

}  // namespace dspmv::baselines
