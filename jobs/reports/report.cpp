#include "jobs/reports/report.hpp"

#include "core/host_memory.hpp"
#include "dist/timing.hpp"
#include "io/hdf5/library.hpp"
#include "io/output/atomic_file.hpp"
#include "jobs/cli/version.hpp"
#include "jobs/job_table.hpp"
#include "jobs/runtime/launch.hpp"
#include "partition/graph/graph.hpp"

namespace dspmv {
namespace {

/// A path need not be UTF-8, but JSON must.
std::string text_of(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

/// Of a number for each rank.
Json spread_of(const std::vector<double>& each) {
  const auto [least, most] = std::ranges::minmax_element(each);
  return {{"min", *least},
          {"median", median(each)},
          {"max", *most},
          {"min_rank", least - each.begin()},
          {"max_rank", most - each.begin()}};
}

}  // namespace

Report::Report(const Comm& comm, const Command& command)
    : comm_(comm),
      json_{{"schema", 1},
            {"version", version()},
            {"commit", commit()},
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
            {"result", Json::object()},
            {"job_id", nullptr},
            {"libraries", {{"mpi", mpi_version()}, {"hdf5", hdf5::library_version()}, {"scotch", scotch_version()}}}} {
  if (const std::optional<std::string> id = scheduler_job_id()) json_["job_id"] = *id;
}

Provenance Report::provenance(Remarks remarks) const {
  Json json{{"version", json_["version"]}, {"command", json_["command"]}, {"converged", !remarks.is_unconverged}};
  if (remarks.genes != Genes::unknown) json["genes"] = remarks.genes == Genes::rows ? "rows" : "columns";
  return {comm_.broadcast(text_of(json, -1)), remarks};
}

void Report::describe(const Context& context, std::string_view precision) {
  json_["backend"] = name_of(context.backend);
  json_["transport"] = context.transport->name();
  json_["precision"] = precision;
  json_["libraries"].update(Json(library_versions(context)));

  const std::vector<std::string> hosts = comm_.all_gather_text(host_name());
  const std::vector<std::string> devices = comm_.all_gather_text(context.device->name());
  const std::vector<std::string> uuids = comm_.all_gather_text(context.uuid);
  Json& placement = json_["placement"] = Json::array();
  for (int rank = 0; rank < comm_.size(); ++rank) {
    placement.push_back({{"rank", rank},
                         {"host", hosts[rank]},
                         {"device", devices[rank]},
                         {"uuid", uuids[rank].empty() ? Json() : Json(uuids[rank])}});
  }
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
  const auto add = [&](const std::string& name, double mine) {
    const Json spread = spread_of(comm_.all_gather(mine));
    json_["seconds"][name] = spread["max"];
    json_["phases"][name] = spread;
  };
  const auto seconds = clock.seconds();
  for (std::size_t phase = 0; phase < seconds.size(); ++phase) {
    add(std::string(phase_names.at(phase)), seconds.at(phase));
  }
  add("total", clock.total());
  json_["memory"]["host_peak_bytes"] = comm_.all_gather(host_peak_bytes());
  json_["memory"]["device_peak_bytes"] = comm_.all_gather(device_peak_bytes);
}

void Report::add_waits(double seconds) {
  const std::vector<double> each = comm_.all_gather(seconds);
  json_["halo_wait"] = spread_of(each);
  json_["halo_wait"]["seconds"] = each;
}

void Report::save() const {
  if (!path_.empty()) replace_file(path_, text_of(json_, 2) + '\n');
}

}  // namespace dspmv
