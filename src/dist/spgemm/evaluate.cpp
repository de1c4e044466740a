#include "dist/spgemm/evaluate.hpp"

#include <cmath>
#include <memory>

#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// One rank's way through its batches. It holds one at a time.
template <Scalar T>
class BatchCursor {
 public:
  explicit BatchCursor(SpgemmPlan<T>& plan)
      : plan_(plan),
        device_(*plan.factors().context().device),
        next_(plan.batches().begin()),
        so_far_{plan.seconds_saved()} {}

  void advance() {
    batch_.reset();
    rows_ = *next_++;
    timer_->start();
    batch_ = std::make_unique<const DeviceCsr<T>>(plan_.form(rows_));
    timer_->stop();
    device_.synchronize();
    so_far_.seconds += timer_->seconds();
    so_far_.frobenius = std::hypot(so_far_.frobenius, local_two_norm(device_, batch_->values.view()));
  }

  /// `rows` lie in this batch or the next.
  GlobalCsr download(Range rows) {
    if (rows.end > rows_.end) advance();
    return download_rows(device_, *batch_, *plan_.factors().result(), rows.shifted(-rows_.begin));
  }

  [[nodiscard]] Evaluation so_far() const { return so_far_; }

 private:
  SpgemmPlan<T>& plan_;
  Device& device_;
  std::vector<Range>::const_iterator next_;
  std::unique_ptr<DeviceTimer> timer_ = device_.make_timer();
  Range rows_;
  std::unique_ptr<const DeviceCsr<T>> batch_;
  Evaluation so_far_;
};

/// The check gathers a piece from every rank at once, so pieces shrink as the ranks grow.
std::vector<Range> pieces_of(std::span<const Range> batches, std::span<const Count> starts, int ranks) {
  const Count most_entries = std::clamp<Count>((Count{1} << 24U) / ranks, Count{1} << 16U, Count{1} << 20U);
  std::vector<Range> pieces;
  for (const Range batch : batches) {
    for (const Range rows : cut_into_blocks(starts.subspan(batch.begin, batch.size() + 1), most_entries)) {
      pieces.push_back(rows.shifted(batch.begin));
    }
  }
  return pieces;
}

}  // namespace

template <RealScalar T>
Evaluation evaluate(SpgemmPlan<T>& plan, const PieceVisitor& visit) {
  const Distribution& result = *plan.factors().result();
  const Comm& comm = result.comm();
  BatchCursor<T> cursor = collectively(comm, [&] { return BatchCursor<T>(plan); });
  if (visit) {
    const std::vector<Range> pieces =
        collectively(comm, [&] { return pieces_of(plan.batches(), plan.starts(), comm.size()); });
    const Range owned = result.rows().owned();
    const Range none{owned.size(), owned.size()};
    for (std::size_t round = 0, rounds = comm.max(pieces.size()); round < rounds; ++round) {
      const Range rows = round < pieces.size() ? pieces[round] : none;
      visit(rows.shifted(owned.begin),
            collectively(comm, [&] { return rows == none ? GlobalCsr{result.shape().cols} : cursor.download(rows); }));
    }
  } else {
    collectively(comm, [&] {
      for (std::size_t batch = 0; batch < plan.batches().size(); ++batch) cursor.advance();
    });
  }

  Evaluation whole;
  for (const Evaluation& part : comm.all_gather(cursor.so_far())) {
    whole = {std::max(whole.seconds, part.seconds), std::hypot(whole.frobenius, part.frobenius)};
  }
  return whole;
}

DSPMV_INSTANTIATE(evaluate);

}  // namespace dspmv
