#include "jobs/checks/spgemm_check.hpp"

#include "core/text.hpp"
#include "jobs/checks/gathering.hpp"
#include "jobs/checks/serial_check.hpp"

namespace dspmv {
namespace {

void for_each_array(auto& file_rows, auto& entries, const auto& visit) {
  visit(std::span(file_rows));
  visit(std::span(entries.starts));
  visit(std::span(entries.columns));
  visit(std::span(entries.values));
}

}  // namespace

template <Scalar T>
SpgemmCheck<T>::SpgemmCheck(const Run& run, SpgemmReference<T>& reference, const SpgemmPlan<T>& plan)
    : run_(run),
      reference_(reference),
      plan_(plan),
      entries_(run.comm().sum(plan.entries())),
      products_(run.comm().sum(plan.products())),
      coverage_(coverage_for(run, std::max(entries_, reference.entries()), {products_})),
      layout_(reference.formula().front().order.value_or(plan.factors().result()->rows())) {
  if (!coverage_) return;
  const double operand_bytes = reference.has_begun_early() ? 0 : reference.bytes();  // beyond what it has been given
  if (coverage_ == Coverage::full && !has_room_to_check(run, "every row", operand_bytes)) coverage_ = Coverage::sample;
  holds_operands_ = has_ample_room(run, operand_bytes);
  const Index rows = layout_.total();
  const bool operands_fit = coverage_ == Coverage::full || operand_bytes <= room_for_check(run);
  selection_ = operands_fit ? select_rows(rows, *coverage_, run.options.seed, products_)
                            : sample_that_fits(run, rows, parts_in<T> * products_);
}

template <Scalar T>
void SpgemmCheck<T>::judge_lengths() {
  if (!coverage_) return;
  const Comm& comm = run_.comm();
  const std::vector<Count> mine = collectively(comm, [&] { return lengths_of(plan_.starts()); });
  const std::vector<Count> lengths =
      gather_selected(comm, layout_.to_file_order(mine, layout_.partition()), selection_);
  check_on_root(run_, [&, coverage = *coverage_] {
    const Verdict verdict = reference_.judge_lengths(selection_, lengths, products_, holds_operands_);
    record_verdict(run_, verdict, coverage, "the count");
    scope_ = selection_.size() == layout_.total()
                 ? "the length of every row"
                 : fmt::format("the lengths of a sample of {} rows", with_commas(selection_.size()));
  });
}

template <Scalar T>
void SpgemmCheck<T>::begin() {
  if (!coverage_) return;
  double probe_bytes = 0;
  for (const Operand& operand : reference_.formula()) {
    probe_bytes += FreivaldsCheck<T>::row_bytes() * static_cast<double>(operand.shape.rows);
  }
  is_probed_ =
      selection_.size() < layout_.total() && has_room_to_check(run_, "every row by C x = A (B x)", probe_bytes);
  check_on_root(run_, [&] {
    reference_.begin(selection_, is_probed_, holds_operands_);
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
void SpgemmCheck<T>::judge(Range rows, const GlobalCsr<Wide<T>>& piece) {
  if (!coverage_) return;
  run_.clock.enter(Phase::verify);
  const Comm& comm = run_.comm();
  std::vector<Index> in_file(rows.size());
  for (Index i = 0; i < rows.size(); ++i) in_file[i] = layout_.file_index(rows.begin + i - layout_.owned().begin);
  const auto sizes = comm.all_gather(std::array{piece.rows(), piece.entries()});
  check_on_root(run_, [&] {
    reference_.await();
    arriving_.resize(comm.size() - 1);
    for (int rank = 1; rank < comm.size(); ++rank) arriving_[rank - 1].resize(sizes[rank][0], sizes[rank][1]);
  });

  Messages messages(comm);
  if (!comm.is_root()) {
    for_each_array(in_file, piece, [&](auto array) { messages.send(std::as_bytes(array), 0); });
    messages.wait();
  }
  check_on_root(run_, [&] {
    for (int rank = 1; auto& [file_rows, entries] : arriving_) {
      for_each_array(file_rows, entries, [&](auto array) { messages.receive(std::as_writable_bytes(array), rank); });
      ++rank;
    }
    Background judging([&, &check = reference_.check()] {
      judge_arrived(check);
      check.judge_rows(in_file, piece);
    });
    messages.wait();
    judging.finish();
    std::swap(arrived_, arriving_);
  });
}

template <Scalar T>
void SpgemmCheck<T>::judge_arrived(SparseProductCheck<T>& check) const {
  for (const auto& [file_rows, entries] : arrived_) check.judge_rows(file_rows, entries);
}

template <Scalar T>
void SpgemmCheck<T>::conclude(double frobenius, std::string_view of_what) {
  if (coverage_) {
    check_on_root(run_, [&, coverage = *coverage_] {
      SparseProductCheck<T>& check = reference_.check();
      judge_arrived(check);
      record_verdict(run_, check.conclude(entries_, products_, frobenius), coverage, of_what);
    });
  }
  if (!std::isfinite(frobenius)) {
    throw SharedError(failure("C or its norm overflows {}; {}", precision_name<T>, overflow_advice<T>));
  }
}

DSPMV_INSTANTIATE_CLASS(SpgemmCheck);

}  // namespace dspmv
