#pragma once

// The numbers, choices and errors that the library and the program have in common.

#include <complex>
#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>

#define DSPMV_EXPORT __attribute__((visibility("default")))

namespace dspmv {

using Index = std::int64_t;  ///< A row or column of the whole matrix, from 0.
using Count = std::int64_t;  ///< A number of entries or bytes.

/// The types of the values in matrices and vectors. Everything else that depends on them is made from this list.
// NOLINTBEGIN(bugprone-macro-parentheses): Complex is a template
#define DSPMV_FOR_EACH_REAL(Complex, apply, argument) apply(float, argument) apply(double, argument)
#define DSPMV_FOR_EACH_COMPLEX(Complex, apply, argument) \
  apply(Complex<float>, argument) apply(Complex<double>, argument)
#define DSPMV_FOR_EACH_NUMBER(Complex, apply, argument) \
  DSPMV_FOR_EACH_REAL(Complex, apply, argument) DSPMV_FOR_EACH_COMPLEX(Complex, apply, argument)
// NOLINTEND(bugprone-macro-parentheses)
#define DSPMV_AFTER_COMMA(Listed, unused) , Listed

namespace library {
template <typename T, typename... Listed>
concept OneOf = (std::same_as<T, Listed> || ...);
}  // namespace library

/// float, double, or the std::complex of either.
template <typename T>
concept Number = library::OneOf<T DSPMV_FOR_EACH_NUMBER(std::complex, DSPMV_AFTER_COMMA, )>;

namespace library {
template <typename T>
inline constexpr bool is_scalar = Number<T>;
}  // namespace library

/// The same as Number in your code. In dspmv's own, which holds complex numbers in a type for kernels, it admits that.
template <typename T>
concept Scalar = library::is_scalar<T>;

/// Where to compute. `automatic` takes GPUs if every rank sees one: with CUDA, or else discrete ones with OpenCL.
enum class Backend : std::uint8_t { automatic, cuda, cpu, opencl };

/// How values travel between ranks. `automatic` takes NCCL if every rank has its own GPU.
enum class Link : std::uint8_t { automatic, nccl, mpi };

/// The end of a spectrum. The first two are signed.
enum class Which : std::uint8_t { largest, smallest, magnitude };

/// The program's exit statuses. The library throws only `failed` and `bad_input`.
enum class Status : std::uint8_t {
  ok = 0,
  failed = 1,
  bad_input = 2,
  check_failed = 3,
  not_converged = 4,
  interrupted = 75,  ///< With a checkpoint. It is EX_TEMPFAIL, which means "try again".
};

/// A fault that only this rank may know of, while the others wait for it. You may catch it and clean up, but must then
/// end the job with MPI_Abort.
class DSPMV_EXPORT Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}
  [[nodiscard]] Status status() const { return status_; }

 private:
  friend struct Blame;
  Status status_;
  bool blames_rank_ = false;
};

/// A fault that every rank throws at the same point, so that it is safe to unwind and to go on.
class DSPMV_EXPORT SharedError : public Error {
 public:
  explicit SharedError(const Error& error) : Error(error) {}
};

}  // namespace dspmv
