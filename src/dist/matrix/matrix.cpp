#include "dist/matrix/matrix.hpp"

#include <numeric>

#include "core/numbering.hpp"
#include "device/kernels.hpp"
#include "dist/matrix/panels.hpp"

namespace dspmv {
namespace {

/// Adds element k of a vector to element places[k] of another. It costs nothing for the places that are not named.
template <Scalar T>
struct Summation {
  std::vector<LocalIndex> targets;  ///< The distinct places.
  Csr<T> ones;                      ///< With a row for each.

  explicit Summation(const std::vector<LocalIndex>& places) {
    const Numbering distinct(std::vector<Index>(places.begin(), places.end()));
    targets.assign(distinct.members().begin(), distinct.members().end());
    Csr<T> selection{distinct.size(), std::vector<Count>(places.size() + 1), places, std::vector<T>(places.size(), 1)};
    std::iota(selection.starts.begin(), selection.starts.end(), 0);
    for (LocalIndex& place : selection.columns) place = static_cast<LocalIndex>(distinct.number_of(place));
    ones = transpose(selection);
  }
};

/// Their entries go straight from where they lie.
template <Scalar T>
DeviceCsr<T> upload_rows(Device& device, const Csr<T>& a, Range rows) {
  const Range entries = a.entries_of(rows);
  std::vector<Count> starts(a.starts.begin() + rows.begin, a.starts.begin() + rows.end + 1);
  for (Count& start : starts) start -= entries.begin;
  DeviceCsr<T> part(static_cast<LocalIndex>(a.cols), {device, starts}, {device, entries.size()},
                    {device, entries.size()});
  device.transfer(part.columns.data(), a.columns.data() + entries.begin, part.columns.bytes());
  device.transfer(part.values.data(), a.values.data() + entries.begin, part.values.bytes());
  return part;
}

struct Part {
  Count entries = 0;
  Format format = Format::csr;

  auto operator<=>(const Part&) const = default;
};

}  // namespace

/// Puts blocks on the device, and keeps account of them.
template <Scalar T>
class Matrix<T>::Builder {
 public:
  Builder(Device& device, Format format, PhaseClock& clock) : device_(device), format_(format), clock_(clock) {}

  std::unique_ptr<LocalMatrix<T>> block(const Csr<T>& a, Orientation orientation) {
    return block(a, {0, a.rows()}, orientation);
  }

  std::unique_ptr<LocalMatrix<T>> transposed_in_panels(const Csr<T>& a, Orientation orientation) {
    const std::vector<Range> cuts = panels_of_transpose(a);
    if (cuts.size() == 1 || format_ != Format::automatic) return block(a, orientation);
    auto panels = std::make_unique<Panels<T>>();
    for (const Range& rows : cuts) panels->append(rows, block(a, rows, Orientation::transposed));
    return panels;
  }

  /// A block that is no part of A, and has no bearing on the format that is reported.
  std::unique_ptr<LocalMatrix<T>> auxiliary(const Csr<T>& a) {
    return convert(upload(a, {0, a.rows()}), Format::automatic, false);
  }

  [[nodiscard]] Part largest() const { return largest_; }
  [[nodiscard]] Count bytes() const { return bytes_; }

 private:
  std::unique_ptr<LocalMatrix<T>> block(const Csr<T>& a, Range rows, Orientation orientation) {
    DeviceCsr<T> csr = orientation == Orientation::transposed ? upload_transposed(a, rows) : upload(a, rows);
    auto matrix = convert(std::move(csr), format_, orientation == Orientation::transposed_in_place);
    largest_ = std::max(largest_, Part{a.entries_of(rows).size(), matrix->format()});
    return matrix;
  }

  std::unique_ptr<LocalMatrix<T>> convert(DeviceCsr<T> a, Format format, bool peer_transposes) {
    auto matrix = peer_transposes ? device_.kernels<T>().make_peer_matrix(std::move(a), format, true)
                                  : make_local_matrix(device_, std::move(a), format);
    bytes_ += matrix->bytes();
    return matrix;
  }

  DeviceCsr<T> upload(const Csr<T>& a, Range rows) {
    device_.synchronize();  // or the set-up that is still queued would count as upload
    clock_.enter(Phase::upload);
    DeviceCsr<T> uploaded = rows.size() == a.rows() ? DeviceCsr<T>(device_, a) : upload_rows(device_, a, rows);
    clock_.enter(Phase::setup);
    return uploaded;
  }

  /// The device is far quicker, if it has the room.
  DeviceCsr<T> upload_transposed(const Csr<T>& a, Range rows) {
    const Count bytes = a.entries_of(rows).size() * entry_bytes<T> + (rows.size() + a.cols) * size_of<Count>;
    if (transposition_growth * bytes > device_.room()) return upload(transpose_rows(a, rows), {0, a.cols});
    return device_.kernels<T>().transpose(upload(a, rows));
  }

  Device& device_;
  Format format_;
  PhaseClock& clock_;
  Part largest_;
  Count bytes_ = 0;
};

template <Scalar T>
Matrix<T>::Matrix(const Context& context, const SplitMatrix<T>& a, Orientation orientation, Format format,
                  PhaseClock& clock)
    : Operator<T>(context, orientation == Orientation::plain ? a.cols : a.rows,
                  orientation == Orientation::plain ? a.rows : a.cols),
      format_(format) {
  clock.enter(Phase::setup);
  Device& device = *context.device;
  Builder build(device, format, clock);
  collectively(context.comm, [&] {
    if (orientation != Orientation::plain) {
      build_transposed(a, orientation, build);
    } else {
      a.halo.slot == 0 ? build_plain(a, build) : build_gathering(a, build);
    }
    packed_.rows = packed_places_.size();
    updates_.rows = updated_places_.size();
    device.synchronize();
  });
  reserve(1);
  if (format == Format::automatic) format_ = context.comm.max(build.largest()).format;
  bytes_ = context.comm.sum(build.bytes());
}

template <Scalar T>
void Matrix<T>::build_plain(const SplitMatrix<T>& a, Builder& build) {
  Device& device = *this->context().device;
  packed_places_ = Buffer<LocalIndex>(device, a.halo.shared);
  outgoing_ranges_ = a.halo.shared_ranges;
  owned_ = build.block(a.owned, Orientation::plain);
  incoming_.rows = a.halo.ghosts;
  incoming_ranges_ = a.halo.ghost_ranges;
  after_receiving_ = build.block(a.boundary, Orientation::plain);
  updated_places_ = Buffer<LocalIndex>(device, a.boundary_rows);
}

template <Scalar T>
void Matrix<T>::build_gathering(const SplitMatrix<T>& a, Builder& build) {
  slot_ = a.halo.slot;
  owned_ = build.block(a.owned, Orientation::plain);
  incoming_.rows = slot_ * this->context().comm.size();
  Csr<T> boundary = a.boundary;
  boundary.cols = incoming_.rows;
  for (LocalIndex& column : boundary.columns) column = a.halo.gathered_ghosts[column];
  after_receiving_ = build.block(boundary, Orientation::plain);
  updated_places_ = Buffer<LocalIndex>(*this->context().device, a.boundary_rows);
}

template <Scalar T>
void Matrix<T>::build_transposed(const SplitMatrix<T>& a, Orientation orientation, Builder& build) {
  Device& device = *this->context().device;
  packed_places_ = Buffer<LocalIndex>(device, a.boundary_rows);
  before_sending_ = build.block(a.boundary, orientation);
  outgoing_.rows = a.halo.ghosts;
  outgoing_ranges_ = a.halo.ghost_ranges;
  owned_ = build.transposed_in_panels(a.owned, orientation);
  incoming_.rows = std::ssize(a.halo.shared);
  incoming_ranges_ = a.halo.shared_ranges;
  const Summation<T> sums(a.halo.shared);
  updated_places_ = Buffer<LocalIndex>(device, sums.targets);
  after_receiving_ = build.auxiliary(sums.ones);
}

template <Scalar T>
void Matrix<T>::reserve(int width) {
  if (width <= width_) return;
  collectively(this->context().comm, [&] {
    for (HaloBuffer* halo : {&packed_, &outgoing_, &incoming_, &updates_}) {
      halo->buffer = Buffer<T>(*this->context().device, halo->rows * width);
    }
    for (LocalMatrix<T>* block : {before_sending_.get(), owned_.get(), after_receiving_.get()}) {
      if (block != nullptr) block->reserve(width);
    }
  });
  width_ = width;
}

template <Scalar T>
void Matrix<T>::start_exchange(Block<const T> x) {
  const Context& context = this->context();
  const int width = x.width;
  if (slot_ > 0) {
    context.device->copy(incoming_.buffer.data() + (context.comm.rank() * slot_ * width), x.data, x.elements().bytes());
    context.transport->start_gathering({incoming_.block(width), {}});
    return;
  }
  context.device->kernels<T>().gather(x, packed_places_.view(), packed_.block(width));
  if (before_sending_) before_sending_->multiply(packed_.block(width), outgoing_.block(width), {});
  context.transport->start({(before_sending_ ? outgoing_ : packed_).block(width), outgoing_ranges_},
                           {incoming_.block(width), incoming_ranges_});
}

template <Scalar T>
void Matrix<T>::multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) {
  const Context& context = this->context();
  Kernels<T>& kernels = context.device->kernels<T>();
  const int width = x.width;
  reserve(width);
  start_exchange(x);
  owned_->multiply(x, y, epilogue);
  context.transport->finish();
  after_receiving_->multiply(incoming_.block(width), updates_.block(width), {.alpha = epilogue.alpha});
  kernels.scatter_add(updates_.block(width), updated_places_.view(), y);
}

DSPMV_INSTANTIATE_CLASS(Matrix);

}  // namespace dspmv
