#include "jobs/reports/input_summary.hpp"

#include "core/text.hpp"

namespace dspmv {

double imbalance_of(const Comm& comm, Count mine) {
  const Count total = comm.sum(mine);
  const auto most = static_cast<double>(comm.max(mine));
  return total == 0 ? 1 : most * comm.size() / static_cast<double>(total);
}

std::string name_as_used(const std::string& name, Orientation orientation) {
  if (orientation == Orientation::plain) return printable(name);
  return printable(name) + (orientation == Orientation::adjoint ? ", adjoint" : ", transposed");
}

void say_matrix(const Run& run, std::string_view label, const MatrixFacts& matrix) {
  run.say(label, fmt::format("{}: {} x {}, {}, {} {}", name_as_used(matrix.name, matrix.orientation),
                             with_commas(matrix.shape.rows), with_commas(matrix.shape.cols),
                             count_entries(matrix.entries), name_of(matrix.field), run.options.precision));
}

void describe_matrix(const Run& run, std::string_view label, const MatrixFacts& matrix) {
  run.report["matrix"] = {{"rows", matrix.shape.rows},
                          {"cols", matrix.shape.cols},
                          {"nnz", matrix.entries},
                          {"field", name_of(matrix.field)}};
  say_matrix(run, label, matrix);
}

template <Scalar T>
Count describe_input(const Run& run, const std::string& name, const DistributedCsr<T>& a, Orientation held) {
  const Comm& comm = run.comm();
  const Shape stored = a.distribution->shape();
  const HaloPlan& halo = a.distribution->halo();
  const Shape shape = held == Orientation::plain ? run.as_used(stored) : stored;
  const Count entries = comm.sum(a.local.entries());
  const bool gathers = halo.slot > 0 && (held != Orientation::plain || !run.is_transposed());
  const Count halo_values = gathers ? (comm.size() - 1) * stored.cols : comm.sum(halo.ghosts);
  const double imbalance = imbalance_of(comm, a.local.entries());

  describe_matrix(run, "matrix", {name, run.orientation(), scalar_field<T>, shape, entries});
  run.report["partition"] = {{"halo_values", halo_values}, {"imbalance", imbalance}, {"all_gather", gathers}};
  run.say_devices();
  if (comm.size() > 1) {
    run.say("partition", fmt::format("imbalance {:.2f}, {} halo values{}", imbalance, with_commas(halo_values),
                                     gathers ? ", by all-gather" : ""));
  }
  return entries;
}

Count describe_rows(const Run& run, const MatrixSource& source, Field field, Count local_entries) {
  const Count entries = run.comm().sum(local_entries);
  describe_matrix(run, "matrix", {source.name(), run.orientation(), field, source.shape(), entries});
  run.report["partition"] = {{"imbalance", imbalance_of(run.comm(), local_entries)}};
  return entries;
}

DSPMV_INSTANTIATE(describe_input);

}  // namespace dspmv
