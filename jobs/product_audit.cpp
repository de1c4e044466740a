#include "jobs/product_audit.hpp"

#include "core/text.hpp"

namespace dspmv {

template <Scalar T>
ProductAudit<T>::ProductAudit(const Run& run, const Formula& formula, const Schedule& schedule)
    : run_(run),
      formula_(formula),
      schedule_(schedule),
      entries_(run.comm().sum(schedule.starts.back())),
      products_(run.comm().sum(schedule.products)),
      coverage_(run.coverage(std::max(entries_, std::ranges::max(formula, {}, &Operand::entries).entries), products_)) {
}

template <Scalar T>
template <typename Work>
void ProductAudit<T>::with_sources(const Work& work) {
  if (!coverage_) return;
  const Coverage coverage = *coverage_;
  run_.clock.enter(Phase::verify);
  on_root(run_.comm(), [&] {
    std::vector<std::unique_ptr<MatrixSource>> opened;
    std::vector<const MatrixSource*> sources;
    for (const Operand& operand : formula_) {
      opened.push_back(run_.reopen(operand.name, operand.orientation, operand.shape));
      sources.push_back(opened.back().get());
    }
    work(sources, coverage, select_rows(formula_.front().shape.rows, coverage, run_.options.seed, products_));
  });
}

template <Scalar T>
void ProductAudit<T>::judge_lengths() {
  if (!coverage_) return;
  const Comm& comm = run_.comm();
  const Index rows = formula_.front().shape.rows;
  const std::vector<Count> lengths = repartition(comm, collectively(comm, [&] { return lengths_of(schedule_.starts); }),
                                                 Partition::on_root(rows, comm.size()));
  with_sources([&](FactorSources sources, Coverage coverage, const RowSelection& selection) {
    run_.record(check_lengths<T>(sources, selection, lengths, products_), coverage, "the count");
    scope_ = selection.size() == rows
                 ? "the length of every row"
                 : fmt::format("the lengths of a sample of {} rows", with_commas(selection.size()));
  });
}

template <Scalar T>
void ProductAudit<T>::begin() {
  with_sources([&](FactorSources sources, Coverage /*coverage*/, const RowSelection& selection) {
    check_.emplace(sources, selection, run_.options.seed);
    const Count exact = selection.size();
    const bool is_probed = exact < formula_.front().shape.rows;
    scope_ = is_probed ? fmt::format("a sample of {} rows exactly, and every row by C x = A (B x)", with_commas(exact))
                       : "the pattern and values of every row";
    if (run_.options.job == Job::spgemm) {
      run_.report["verification"].update({{"rows_checked", exact}, {"probed", is_probed}});
    }
  });
}

template <Scalar T>
void ProductAudit<T>::judge(Range rows, const GlobalCsr& piece) {
  if (!coverage_) return;
  run_.clock.enter(Phase::verify);
  const Comm& comm = run_.comm();
  const std::vector<Range> ranges = comm.all_gather(rows);
  const GlobalCsr pieces = repartition(comm, collectively(comm, [&] { return piece; }),
                                       Partition::on_root(comm.sum(rows.size()), comm.size()));
  on_root(comm, [&] {
    Index first = 0;
    for (const Range range : ranges) {
      check_.value().judge_rows(range.begin, pieces, {first, first + range.size()});
      first += range.size();
    }
  });
}

template <Scalar T>
void ProductAudit<T>::conclude(double frobenius, std::string_view of_what) {
  if (coverage_) {
    const Coverage coverage = *coverage_;
    on_root(run_.comm(),
            [&] { run_.record(check_.value().conclude(entries_, products_, frobenius), coverage, of_what); });
  }
  if (!std::isfinite(frobenius)) {
    throw SharedError(failure("C or its norm overflows {}; {}", precision_name<T>, overflow_advice<T>));
  }
}

template class ProductAudit<float>;
template class ProductAudit<double>;

}  // namespace dspmv
