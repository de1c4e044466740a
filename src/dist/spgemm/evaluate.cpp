#include "dist/spgemm/evaluate.hpp"

#include <cmath>
#include <memory>

#include "core/meter.hpp"
#include "dist/matrix/row_transfer.hpp"
#include "dist/vector/norms.hpp"

namespace dspmv {
namespace {

/// One rank's way through its batches.
template <Scalar T>
class BatchCursor {
 public:
  explicit BatchCursor(SpgemmPlan<T>& plan)
      : plan_(plan),
        device_(*plan.factors().context().device),
        next_(plan.batches().begin()),
        so_far_{plan.seconds_saved()} {}

  [[nodiscard]] bool has_next() const { return next_ != plan_.batches().end(); }

  /// Waits for the next batch. If the plan overlaps them, the device goes on with the one after it.
  void advance() {
    batch_.reset();
    if (!queued_) queue_next();
    device_.synchronize();
    batch_ = std::move(queued_);
    rows_ = *next_++;
    so_far_.seconds += timer_->seconds();
    so_far_.frobenius = std::hypot(so_far_.frobenius, local_two_norm(device_, batch_->values.view()));
    if (plan_.overlaps() && has_next()) queue_next();
  }

  /// The next `rows`, which lie in one batch.
  const GlobalCsr<Wide<T>>& download(Range rows) {
    if (rows.begin == rows_.end) advance();
    return download_.fetch(*batch_, *plan_.factors().result(), rows.shifted(-rows_.begin));
  }

  [[nodiscard]] Evaluation so_far() const { return so_far_; }

 private:
  void queue_next() {
    timer_->start();
    queued_ = std::make_unique<const DeviceCsr<T>>(plan_.form(*next_));
    timer_->stop();
  }

  SpgemmPlan<T>& plan_;
  Device& device_;
  std::vector<Range>::const_iterator next_;
  std::unique_ptr<DeviceTimer> timer_ = device_.make_timer();
  Range rows_;
  std::unique_ptr<const DeviceCsr<T>> batch_;
  std::unique_ptr<const DeviceCsr<T>> queued_;
  RowDownload<T> download_{device_};
  Evaluation so_far_;
};

/// The check gathers a piece from every rank at once, so pieces shrink as the ranks grow.
std::vector<Range> pieces_of(std::span<const Range> batches, std::span<const Count> starts, int ranks) {
  const Count most_entries = std::clamp<Count>((Count{1} << 23U) / ranks, cached_entries, download_entries);
  std::vector<Range> pieces;
  for (const Range batch : batches) {
    for (const Range rows : cut_into_blocks(starts.subspan(batch.begin, batch.size() + 1), most_entries)) {
      pieces.push_back(rows.shifted(batch.begin));
    }
  }
  return pieces;
}

}  // namespace

template <Scalar T>
Evaluation evaluate(SpgemmPlan<T>& plan, const PieceVisitor<Wide<T>>& visit) {
  const Distribution& result = *plan.factors().result();
  const Comm& comm = result.comm();
  BatchCursor<T> cursor = collectively(comm, [&] { return BatchCursor<T>(plan); });
  if (visit) {
    const std::vector<Range> pieces =
        collectively(comm, [&] { return pieces_of(plan.batches(), plan.starts(), comm.size()); });
    const Range owned = result.rows().owned();
    const Range none{owned.size(), owned.size()};
    const GlobalCsr<Wide<T>> no_rows{result.shape().cols};
    const std::size_t rounds = comm.max(pieces.size());
    Meter meter(static_cast<double>(rounds));
    for (std::size_t round = 0; round < rounds; ++round) {
      const Range rows = round < pieces.size() ? pieces[round] : none;
      visit(rows.shifted(owned.begin),
            *collectively(comm, [&] { return rows == none ? &no_rows : &cursor.download(rows); }));
      meter.advance(1);
    }
  } else {
    collectively(comm, [&] {
      while (cursor.has_next()) cursor.advance();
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
