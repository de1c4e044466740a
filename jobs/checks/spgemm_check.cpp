#include "jobs/checks/spgemm_check.hpp"

#include <map>

#include "core/text.hpp"
#include "jobs/checks/gathering.hpp"
#include "jobs/checks/serial_check.hpp"

namespace dspmv {

template <Scalar T>
SpgemmCheck<T>::SpgemmCheck(const Run& run, const Formula& formula, const SpgemmPlan<T>& plan)
    : run_(run),
      formula_(formula),
      plan_(plan),
      entries_(run.comm().sum(plan.entries())),
      products_(run.comm().sum(plan.products())),
      coverage_(
          coverage_for(run, std::max(entries_, std::ranges::max(formula, {}, &Operand::entries).entries), {products_})),
      layout_(formula.front().order.value_or(plan.factors().result()->rows())) {
  if (!coverage_) return;
  double operand_bytes = 0;
  for (const auto& [name, orientation, shape, entries, order] : formula) {
    operand_bytes += static_cast<double>((48 * entries) + (24 * shape.rows));
  }
  if (coverage_ == Coverage::full && !has_room_to_check(run, "every row", operand_bytes)) coverage_ = Coverage::sample;
  holds_operands_ = has_ample_room(run, operand_bytes);
  const Index rows = layout_.total();
  const bool operands_fit = coverage_ == Coverage::full || operand_bytes <= room_for_check(run);
  selection_ = operands_fit ? select_rows(rows, *coverage_, run.options.seed, products_)
                            : sample_that_fits(run, rows, products_);
}

template <Scalar T>
template <typename Work>
void SpgemmCheck<T>::with_sources(const Work& work) {
  if (!coverage_) return;
  const Coverage coverage = *coverage_;
  check_on_root(run_, [&] {
    std::map<std::pair<std::string, Orientation>, std::unique_ptr<MatrixSource>> opened;
    std::vector<const MatrixSource*> sources;
    for (const Operand& operand : formula_) {
      std::unique_ptr<MatrixSource>& source = opened[{operand.name, operand.orientation}];
      if (!source) source = reopen(run_, operand.name, operand.orientation, operand.shape);
      const bool holds_source = holds_operands_ && dynamic_cast<const RowSource*>(source.get()) == nullptr;
      if (holds_source) source = held_in_memory(*source);
      sources.push_back(source.get());
    }
    work(sources, coverage);
  });
}

template <Scalar T>
void SpgemmCheck<T>::judge_lengths() {
  if (!coverage_) return;
  const Comm& comm = run_.comm();
  const std::vector<Count> mine = collectively(comm, [&] { return lengths_of(plan_.starts()); });
  const std::vector<Count> lengths =
      gather_selected(comm, layout_.to_file_order(mine, layout_.partition()), selection_);
  with_sources([&](FactorSources sources, Coverage coverage) {
    record_verdict(run_, check_lengths<T>(sources, selection_, lengths, products_), coverage, "the count");
    scope_ = selection_.size() == layout_.total()
                 ? "the length of every row"
                 : fmt::format("the lengths of a sample of {} rows", with_commas(selection_.size()));
  });
}

template <Scalar T>
void SpgemmCheck<T>::begin() {
  if (!coverage_) return;
  double probe_bytes = 0;
  for (const Operand& operand : formula_) probe_bytes += 64 * static_cast<double>(operand.shape.rows);
  is_probed_ =
      selection_.size() < layout_.total() && has_room_to_check(run_, "every row by C x = A (B x)", probe_bytes);
  with_sources([&](FactorSources sources, Coverage /*coverage*/) {
    check_.emplace(sources, selection_, run_.options.seed, is_probed_);
    const Count exact = selection_.size();
    scope_ = exact == layout_.total() ? "the pattern and values of every row"
                                      : fmt::format("a sample of {} rows exactly{}", with_commas(exact),
                                                    is_probed_ ? ", and every row by C x = A (B x)" : "");
  });
}

template <Scalar T>
void SpgemmCheck<T>::describe() const {
  if (coverage_) run_.report["verification"].update({{"rows_checked", selection_.size()}, {"probed", is_probed_}});
}

template <Scalar T>
void SpgemmCheck<T>::judge(Range rows, const GlobalCsr& piece) {
  if (!coverage_) return;
  run_.clock.enter(Phase::verify);
  const Comm& comm = run_.comm();
  std::vector<Index> in_file(rows.size());
  for (Index i = 0; i < rows.size(); ++i) in_file[i] = layout_.file_index(rows.begin + i - layout_.owned().begin);
  in_file = gather_stretches(comm, in_file);
  gather(piece);
  check_on_root(run_, [&] {
    std::span<const Index> left = in_file;
    for (int rank = 0; rank < comm.size(); ++rank) {
      const GlobalCsr& next = rank == 0 ? piece : arrived_[rank];
      check_.value().judge_rows(left.first(next.rows()), next);
      left = left.subspan(next.rows());
    }
  });
}

template <Scalar T>
void SpgemmCheck<T>::gather(const GlobalCsr& piece) {
  const Comm& comm = run_.comm();
  const std::vector<std::array<Count, 2>> sizes = comm.all_gather(std::array{piece.rows(), piece.entries()});
  on_root(comm, [&] {
    arrived_.resize(comm.size());
    for (int rank = 1; rank < comm.size(); ++rank) {
      const auto [rows, entries] = sizes[rank];
      arrived_[rank].starts.resize(rows + 1);
      arrived_[rank].columns.resize(entries);
      arrived_[rank].values.resize(entries);
    }
  });
  Messages messages(comm);
  const auto for_each_array = [](auto& rows, const auto& visit) {
    visit(std::span(rows.starts));
    visit(std::span(rows.columns));
    visit(std::span(rows.values));
  };
  if (!comm.is_root()) for_each_array(piece, [&](auto array) { messages.send(std::as_bytes(array), 0); });
  for (int rank = 1; rank < std::ssize(arrived_); ++rank) {
    for_each_array(arrived_[rank], [&](auto array) { messages.receive(std::as_writable_bytes(array), rank); });
  }
  messages.wait();
}

template <Scalar T>
void SpgemmCheck<T>::conclude(double frobenius, std::string_view of_what) {
  if (coverage_) {
    const Coverage coverage = *coverage_;
    on_root(run_.comm(),
            [&] { record_verdict(run_, check_.value().conclude(entries_, products_, frobenius), coverage, of_what); });
  }
  if (!std::isfinite(frobenius)) {
    throw SharedError(failure("C or its norm overflows {}; {}", precision_name<T>, overflow_advice<T>));
  }
}

DSPMV_INSTANTIATE_CLASS(SpgemmCheck);

}  // namespace dspmv
