#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/scalar.hpp"
#include "device/context.hpp"
#include "device/local_matrix.hpp"
#include "io/sources/stored_type.hpp"
#include "jobs/cli/option.hpp"
#include "partition/partition.hpp"

namespace dspmv {

enum class Partitioning : std::uint8_t { nnz, rows, graph };
enum class Verify : std::uint8_t { automatic, full, sample, off };

/// What every job has.
struct CommonOptions {
  std::vector<std::string> matrices;
  std::string output;  ///< Each job that writes one lists an `output_option`.

  std::string_view precision = precision_name<double>;
  bool transpose_flag = false;  ///< See `orientation`.
  bool adjoint_flag = false;
  StoredType stored = StoredType::inferred;
  std::uint64_t seed = 1;

  Backend backend = Backend::automatic;
  std::string device;
  Link transport = Link::automatic;
  Partitioning partition = Partitioning::nnz;
  std::optional<Count> threads;
  double stall_timeout = 300;

  Verify verify = Verify::automatic;
  std::optional<Count> verify_memory;

  [[nodiscard]] std::vector<OptionGroup> groups();

  /// Refuses what makes no sense in any job.
  void settle() const;

  /// For a job that only reads rows, and neither splits them nor uses a device.
  void settle_for_hosts();

  [[nodiscard]] DeviceRequest devices() const { return {backend, transport, std::nullopt, device}; }

  /// Of the first matrix.
  [[nodiscard]] Orientation orientation() const {
    if (adjoint_flag) return Orientation::adjoint;
    return transpose_flag ? Orientation::transposed : Orientation::plain;
  }

  /// Of the rows as they are read. A graph is cut after that.
  [[nodiscard]] Balance balance() const { return partition == Partitioning::rows ? Balance::rows : Balance::entries; }

  /// Whether the check may draw rows at random.
  [[nodiscard]] bool may_sample() const { return verify == Verify::automatic || verify == Verify::sample; }
};

/// Of --repeat, in the jobs that time products.
inline constexpr Range any_repeats{1, 10'000'001};

/// -o, or --output.
Option output_option(std::string& target, std::string_view help);

/// The option that asks for it: --transpose or --adjoint. Not for `plain`.
std::string_view option_for(Orientation orientation);

/// --format, for the jobs that time a product with a vector.
Option format_option(std::string_view& target);

/// Calls work.operator()<T>() for the scalar type of this field whose width --precision names.
void with_scalar(std::string_view precision, Field field, const auto& work) {
  const auto call_if_named = [&]<Scalar T>(T /*type*/) {
    if (precision == precision_name<T> && field == scalar_field<T>) work.template operator()<T>();
  };
  std::apply([&](auto... types) { (call_if_named(types), ...); }, ScalarTypes());
}

}  // namespace dspmv
