#include "jobs/report.hpp"

#include "core/host_memory.hpp"
#include "io/draft.hpp"

namespace dspmv {
namespace {

/// A path need not be UTF-8, but JSON must.
std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

Report::Report(const Comm& comm, const Command& command)
    : comm_(comm),
      json_{{"schema", 1},
            {"version", DSPMV_VERSION},
            {"command", command},
            {"job", job_in(command)},
            {"exit", Status::failed},
            {"error", "the run did not finish"},
            {"ranks", comm.size()},
            {"backend", nullptr},
            {"transport", nullptr},
            {"precision", nullptr},
            {"resumed", false},
            {"matrix", Json::object()},
            {"partition", Json::object()},
            {"verification", {{"status", "skipped"}, {"method", "none"}, {"error", 0}}},
            {"seconds", Json::object()},
            {"memory", Json::object()},
            {"result", Json::object()}} {}

std::string Report::provenance(bool is_converged) const {
  return text_of({{"version", json_["version"]}, {"command", json_["command"]}, {"converged", is_converged}}, -1);
}

void Report::describe(const Context& context, Precision precision) {
  json_["backend"] = context.backend == Backend::cuda ? "cuda" : "cpu";
  json_["transport"] = context.transport->name();
  json_["precision"] = precision == Precision::f32 ? precision_name<float> : precision_name<double>;
}

void Report::set_outcome(const std::optional<Error>& error) {
  json_["exit"] = error ? error->status() : Status::ok;
  if (error) {
    json_["error"] = error->what();
  } else {
    json_.erase("error");
  }
}

void Report::add_costs(const PhaseClock& clock, Count device_peak_bytes) {
  const auto seconds = clock.seconds();
  for (std::size_t phase = 0; phase < seconds.size(); ++phase) {
    json_["seconds"][std::string(phase_names.at(phase))] = comm_.max(seconds.at(phase));
  }
  json_["seconds"]["total"] = comm_.max(clock.total());
  json_["memory"]["host_peak_bytes"] = comm_.all_gather(host_peak_bytes());
  json_["memory"]["device_peak_bytes"] = comm_.all_gather(device_peak_bytes);
}

void Report::save() const {
  if (!path_.empty()) replace_file(path_, text_of(json_, 2) + '\n');
}

}  // namespace dspmv
