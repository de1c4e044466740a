#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "core/phases.hpp"
#include "device/context.hpp"
#include "io/remarks.hpp"
#include "jobs/cli/command.hpp"

namespace dspmv {

using Json = nlohmann::ordered_json;

/// A number that can be complex is always [re, im].
template <typename Part>
void to_json(Json& json, Complex<Part> z) {
  json = Json::array({z.re, z.im});
}

/// The JSON report. Every rank may fill it in; rank 0's is the one that is written. Until its outcome is set it
/// describes a run that has died, so that even a kill leaves no stale report.
class Report {
 public:
  Report(const Comm& comm, const Command& command);

  Json& operator[](const char* key) { return json_[key]; }

  /// From now on `save` writes there.
  void set_path(std::string path) { path_ = std::move(path); }

  /// Collective. What a result file records of the run that made it, the same on all ranks.
  [[nodiscard]] Provenance provenance(Remarks remarks) const;
  [[nodiscard]] Provenance provenance(bool is_converged = true) const { return provenance(Remarks{!is_converged}); }

  /// Collective. What runs, and where.
  void describe(const Context& context, std::string_view precision);

  void set_outcome(const std::optional<Error>& error);

  /// Collective. Adds the times and the memory of all ranks.
  void add_costs(const PhaseClock& clock, Count device_peak_bytes);

  /// Collective. Adds how long each rank has waited for its halos.
  void add_waits(double seconds);

  /// Writes this rank's report, if there is a path.
  void save() const;

 private:
  Comm comm_;
  Json json_;
  std::string path_;
};

}  // namespace dspmv
