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
  std::string output;  ///< Each job that writes one defines its own -o.

  std::string_view precision = precision_name<double>;
  bool transpose = false;
  StoredType stored = StoredType::inferred;
  std::uint64_t seed = 1;

  Backend backend = Backend::automatic;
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

  /// Of the rows as they are read. A graph is cut after that.
  [[nodiscard]] Balance balance() const { return partition == Partitioning::rows ? Balance::rows : Balance::entries; }

  /// Whether the check may draw rows at random.
  [[nodiscard]] bool may_sample() const { return verify == Verify::automatic || verify == Verify::sample; }
};

/// Of --repeat, in the jobs that time products.
inline constexpr Range any_repeats{1, 10'000'001};

/// --format, for the jobs that time a product with a vector.
Option format_option(std::string_view& target);

/// Calls work.operator()<T>() for the scalar type that --precision names.
void with_scalar(std::string_view precision, const auto& work) {
  const auto call_if_named = [&]<Scalar T>(T /*type*/) {
    if (precision == precision_name<T>) work.template operator()<T>();
  };
  std::apply([&](auto... types) { (call_if_named(types), ...); }, ScalarTypes());
}

}  // namespace dspmv
