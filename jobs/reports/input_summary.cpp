#include "jobs/reports/input_summary.hpp"

#include "core/text.hpp"

namespace dspmv {
namespace {

void describe_matrix(const Run& run, const std::string& name, Shape shape, Count entries) {
  run.report["matrix"] = {{"rows", shape.rows}, {"cols", shape.cols}, {"nnz", entries}};
  say_matrix(run, "matrix", name, run.orientation(), shape, entries);
}

}  // namespace

double imbalance_of(const Comm& comm, Count mine) {
  const Count total = comm.sum(mine);
  const auto most = static_cast<double>(comm.max(mine));
  return total == 0 ? 1 : most * comm.size() / static_cast<double>(total);
}

void say_matrix(const Run& run, std::string_view label, const std::string& name, Orientation orientation, Shape shape,
                Count entries) {
  run.say(label,
          fmt::format("{}{}: {} x {}, {}, {}", printable(name),
                      orientation == Orientation::transposed ? ", transposed" : "", with_commas(shape.rows),
                      with_commas(shape.cols), count_entries(entries), run.report["precision"].get<std::string>()));
}

template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const DistributedCsr<T>& a, Orientation held) {
  const Comm& comm = run.comm();
  const Shape stored = a.distribution->shape();
  const HaloPlan& halo = a.distribution->halo();
  const Shape shape = held == Orientation::plain ? run.as_used(stored) : stored;
  const Count entries = comm.sum(a.local.entries());
  const bool gathers = halo.slot > 0 && (held != Orientation::plain || !run.options.transpose);
  const Count halo_values = gathers ? (comm.size() - 1) * stored.cols : comm.sum(halo.ghosts);
  const double imbalance = imbalance_of(comm, a.local.entries());

  describe_matrix(run, name, shape, entries);
  run.report["partition"] = {{"halo_values", halo_values}, {"imbalance", imbalance}, {"all_gather", gathers}};
  run.say_devices();
  if (comm.size() > 1) {
    run.say("partition", fmt::format("imbalance {:.2f}, {} halo values{}", imbalance, with_commas(halo_values),
                                     gathers ? ", by all-gather" : ""));
  }
  return entries;
}

Count describe_rows(const Run& run, const MatrixSource& source, Count local_entries) {
  const Count entries = run.comm().sum(local_entries);
  describe_matrix(run, source.name(), source.shape(), entries);
  run.report["partition"] = {{"imbalance", imbalance_of(run.comm(), local_entries)}};
  return entries;
}

DSPMV_INSTANTIATE(describe_input);

}  // namespace dspmv
