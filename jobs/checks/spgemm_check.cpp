#include "jobs/checks/spgemm_check.hpp"

#include <map>

#include "core/text.hpp"
#include "jobs/checks/gathering.hpp"
#include "jobs/checks/serial_check.hpp"

namespace dspmv {
namespace {

/// Rank 0's own view of a formula, in which each matrix is opened once.
class Reopened {
 public:
  Reopened(const Run& run, const Formula& formula) : formula_(formula) {
    for (const Operand& operand : formula) {
      std::unique_ptr<MatrixSource>& source = opened_[{operand.name, operand.orientation}];
      if (!source) source = reopen(run, operand.name, operand.orientation, operand.shape);
    }
  }

  /// If it `may_hold` them, it first reads those that are in no order.
  std::vector<const MatrixSource*> sources(bool may_hold) {
    std::vector<const MatrixSource*> sources;
    for (const Operand& operand : formula_) {
      std::unique_ptr<MatrixSource>& source = opened_.at({operand.name, operand.orientation});
      if (may_hold) source = with_row_access(std::move(source));
      sources.push_back(source.get());
    }
    return sources;
  }

 private:
  const Formula& formula_;
  std::map<std::pair<std::string, Orientation>, std::unique_ptr<MatrixSource>> opened_;
};

void for_each_array(auto& file_rows, auto& entries, const auto& visit) {
  visit(std::span(file_rows));
  visit(std::span(entries.starts));
  visit(std::span(entries.columns));
  visit(std::span(entries.values));
}

}  // namespace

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
void SpgemmCheck<T>::judge_lengths() {
  if (!coverage_) return;
  const Comm& comm = run_.comm();
  const std::vector<Count> mine = collectively(comm, [&] { return lengths_of(plan_.starts()); });
  const std::vector<Count> lengths =
      gather_selected(comm, layout_.to_file_order(mine, layout_.partition()), selection_);
  check_on_root(run_, [&, coverage = *coverage_] {
    const Verdict verdict =
        check_lengths<T>(Reopened(run_, formula_).sources(holds_operands_), selection_, lengths, products_);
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
  for (const Operand& operand : formula_) probe_bytes += 64 * static_cast<double>(operand.shape.rows);
  is_probed_ =
      selection_.size() < layout_.total() && has_room_to_check(run_, "every row by C x = A (B x)", probe_bytes);
  check_on_root(run_, [&] {
    reading_ = std::make_unique<Background>([this, operands = std::make_shared<Reopened>(run_, formula_)] {
      check_.emplace(operands->sources(holds_operands_), selection_, run_.options.seed, is_probed_);
    });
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
  const auto sizes = comm.all_gather(std::array{piece.rows(), piece.entries()});
  check_on_root(run_, [&] {
    reading_->finish();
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
    Background judging([&] {
      judge_arrived();
      check_.value().judge_rows(in_file, piece);
    });
    messages.wait();
    judging.finish();
    std::swap(arrived_, arriving_);
  });
}

template <Scalar T>
void SpgemmCheck<T>::judge_arrived() {
  for (const auto& [file_rows, entries] : arrived_) check_.value().judge_rows(file_rows, entries);
}

template <Scalar T>
void SpgemmCheck<T>::conclude(double frobenius, std::string_view of_what) {
  if (coverage_) {
    check_on_root(run_, [&, coverage = *coverage_] {
      reading_->finish();
      judge_arrived();
      record_verdict(run_, check_.value().conclude(entries_, products_, frobenius), coverage, of_what);
    });
  }
  if (!std::isfinite(frobenius)) {
    throw SharedError(failure("C or its norm overflows {}; {}", precision_name<T>, overflow_advice<T>));
  }
}

DSPMV_INSTANTIATE_CLASS(SpgemmCheck);

}  // namespace dspmv
