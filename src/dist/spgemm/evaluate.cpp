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
  BatchCursor(const SparseProduct<T>& product, const Schedule& schedule)
      : product_(product), device_(*product.context().device), next_(schedule.batches.begin()) {}

  void advance() {
    batch_.reset();
    rows_ = *next_++;
    timer_->start();
    batch_ = std::make_unique<const DeviceCsr<T>>(product_.form(rows_));
    timer_->stop();
    device_.synchronize();
    so_far_.seconds += timer_->seconds();
    so_far_.frobenius = std::hypot(so_far_.frobenius, local_two_norm(device_, batch_->values.view()));
  }

  /// `rows` lie in this batch or the next.
  GlobalCsr download(Range rows) {
    if (rows.end > rows_.end) advance();
    return product_.download(*batch_, {rows.begin - rows_.begin, rows.end - rows_.begin});
  }

  [[nodiscard]] Evaluation so_far() const { return so_far_; }

 private:
  const SparseProduct<T>& product_;
  Device& device_;
  std::vector<Range>::const_iterator next_;
  std::unique_ptr<DeviceTimer> timer_ = device_.make_timer();
  Range rows_;
  std::unique_ptr<const DeviceCsr<T>> batch_;
  Evaluation so_far_;
};

/// The check gathers a piece from every rank at once, so pieces shrink as the ranks grow.
std::vector<Range> pieces_of(const Schedule& schedule, int ranks) {
  const Count most_entries = std::clamp<Count>((Count{1} << 24U) / ranks, Count{1} << 16U, Count{1} << 20U);
  std::vector<Range> pieces;
  for (const Range batch : schedule.batches) {
    for (const Range rows :
         cut_into_blocks(std::span(schedule.starts).subspan(batch.begin, batch.size() + 1), most_entries)) {
      pieces.push_back(rows.shifted(batch.begin));
    }
  }
  return pieces;
}

}  // namespace

template <Scalar T>
Evaluation evaluate(const SparseProduct<T>& product, const Schedule& schedule, const PieceVisitor& visit) {
  const Comm& comm = product.context().comm;
  BatchCursor<T> cursor = collectively(comm, [&] { return BatchCursor<T>(product, schedule); });
  if (visit) {
    const std::vector<Range> pieces = pieces_of(schedule, comm.size());
    const Range none{product.owned().size(), product.owned().size()};
    for (std::size_t round = 0, rounds = comm.max(pieces.size()); round < rounds; ++round) {
      const Range rows = round < pieces.size() ? pieces[round] : none;
      visit(rows.shifted(product.owned().begin),
            collectively(comm, [&] { return rows == none ? GlobalCsr{product.shape().cols} : cursor.download(rows); }));
    }
  } else {
    collectively(comm, [&] {
      for (std::size_t batch = 0; batch < schedule.batches.size(); ++batch) cursor.advance();
    });
  }

  Evaluation whole;
  for (const Evaluation& part : comm.all_gather(cursor.so_far())) {
    whole = {std::max(whole.seconds, part.seconds), std::hypot(whole.frobenius, part.frobenius)};
  }
  return whole;
}

template <Scalar T>
DistributedRows multiply(const Context& context, std::initializer_list<const DistributedRows*> factors,
                         ProductSettings settings, std::optional<Count> cap) {
  PhaseClock clock;
  const SparseProduct<T> product(context, factors, settings, clock);
  const Schedule schedule = product.schedule(cap.value_or(default_cap(context)));
  DistributedRows c{product.partition(), {product.shape().cols}};
  const Evaluation evaluation = evaluate(product, schedule, [&](Range /*rows*/, const GlobalCsr& piece) {
    collectively(context.comm, [&] {
      c.local.columns.reserve(schedule.starts.back());
      c.local.values.reserve(schedule.starts.back());
      append_rows(c.local, piece, {0, piece.rows()});
    });
  });
  if (!std::isfinite(evaluation.frobenius)) {
    throw SharedError(failure("the product or its norm overflows {}", precision_name<T>));
  }
  return c;
}

Count default_cap(const Context& context) {
  const Count room = std::max<Count>(0, context.device->room());
  // Batches fill the cap, and on a card that is full to the brim one small process beside us would end the run.
  return context.backend == Backend::cuda ? room - room / 16 : room / 2;
}

DSPMV_INSTANTIATE(evaluate);
DSPMV_INSTANTIATE(multiply);

}  // namespace dspmv
