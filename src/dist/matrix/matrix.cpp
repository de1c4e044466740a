#include "dist/matrix/matrix.hpp"

#include <numeric>

#include "core/numbering.hpp"

namespace dspmv {
namespace {

/// Without ghosts, `a` is the owned block as it is.
template <Scalar T>
SplitCsr<T> split_by_owner(DistributedCsr<T> a) {
  Device& device = a.device();
  if (!a.map().ghosts().empty()) return a.kernels().split(a.local, a.map().owned_locally());
  return {std::move(a.local), {device, Csr<T>()}, {}};
}

/// Has a row for each element k of a vector, with a 1 in the column that stands for places[k].
template <Scalar T>
DeviceCsr<T> selection_matrix(Device& device, const std::vector<LocalIndex>& places, const Numbering& columns) {
  Csr<T> selection{columns.size(), std::vector<Count>(places.size() + 1), places, std::vector<T>(places.size(), 1)};
  std::iota(selection.starts.begin(), selection.starts.end(), 0);
  for (LocalIndex& place : selection.columns) place = static_cast<LocalIndex>(columns.number_of(place));
  return {device, selection};
}

}  // namespace

template <Scalar T>
Matrix<T>::Matrix(DistributedCsr<T> a, Orientation orientation, Format format)
    : Matrix(DistributedCsr<T>{a.context, a.distribution, std::move(a.local)}, orientation,
             converter_to<T>(a.device(), format)) {}

template <Scalar T>
Matrix<T>::Matrix(DistributedCsr<T> a, Orientation orientation, const BlockConverter<T>& convert)
    : Operator<T>(*a.context, orientation == Orientation::plain ? a.cols() : a.rows(),
                  orientation == Orientation::plain ? a.rows() : a.cols()) {
  const Context& context = this->context();
  const std::shared_ptr<const Distribution> distribution = a.distribution;
  const HaloPlan& halo = distribution->halo();
  const auto convert_and_note = [&](DeviceCsr<T> block, Orientation how) {
    const Count entries = block.entries();
    std::unique_ptr<LocalMatrix<T>> converted = convert(std::move(block), how);
    if (entries > largest_.entries) largest_ = {converted.get(), entries};
    return converted;
  };
  collectively(context.comm, [&] {
    SplitCsr<T> parts = split_by_owner(std::move(a));
    orientation == Orientation::plain ? build_plain(std::move(parts), halo, convert_and_note)
                                      : build_transposed(std::move(parts), orientation, halo, convert_and_note);
    packed_.rows = packed_places_.size();
    updates_.rows = updated_places_.size();
    context.device->synchronize();
  });
  reserve(1);
  bytes_ = format_bytes_;
}

template <Scalar T>
void Matrix<T>::build_plain(SplitCsr<T> a, const HaloPlan& halo, const BlockConverter<T>& convert) {
  Device& device = *this->context().device;
  slot_ = halo.slot;
  if (slot_ == 0) {
    packed_places_ = Buffer<LocalIndex>(device, halo.shared);
    outgoing_ranges_ = halo.shared_ranges;
    incoming_.rows = halo.ghosts;
    incoming_ranges_ = halo.ghost_ranges;
  } else {
    incoming_.rows = slot_ * this->context().comm.size();
    const Buffer<Index> places(device, halo.gathered_ghosts);
    const Indices in_gathered_vector(a.boundary.columns.view(), ColumnMapView::table(places.view()));
    device.kernels<T>().csr().renumber(in_gathered_vector, {}, a.boundary.columns.data());
    a.boundary.cols = static_cast<LocalIndex>(incoming_.rows);
  }
  owned_ = convert(std::move(a.owned), Orientation::plain);
  after_receiving_ = convert(std::move(a.boundary), Orientation::plain);
  updated_places_ = std::move(a.boundary_rows);
}

template <Scalar T>
void Matrix<T>::build_transposed(SplitCsr<T> a, Orientation orientation, const HaloPlan& halo,
                                 const BlockConverter<T>& convert) {
  Device& device = *this->context().device;
  packed_places_ = std::move(a.boundary_rows);
  outgoing_.rows = halo.ghosts;
  outgoing_ranges_ = halo.ghost_ranges;
  owned_ = convert(std::move(a.owned), orientation);
  before_sending_ = convert(std::move(a.boundary), orientation);
  incoming_.rows = std::ssize(halo.shared);
  incoming_ranges_ = halo.shared_ranges;

  // Several ranks may send a sum for one element.
  const Numbering targets(std::vector<Index>(halo.shared.begin(), halo.shared.end()));
  updated_places_ =
      Buffer<LocalIndex>(device, std::vector<LocalIndex>(targets.members().begin(), targets.members().end()));
  after_receiving_ = make_local_matrix(device, selection_matrix<T>(device, halo.shared, targets), Format::automatic,
                                       Orientation::transposed);
}

template <Scalar T>
void Matrix<T>::reserve(int width) {
  if (width <= width_) return;
  const Context& context = this->context();
  Count bytes = 0;
  collectively(context.comm, [&] {
    for (HaloBuffer* halo : {&packed_, &outgoing_, &incoming_, &updates_}) {
      halo->buffer = Buffer<T>(*context.device, halo->rows * width);
    }
    for (LocalMatrix<T>* block : {before_sending_.get(), owned_.get(), after_receiving_.get()}) {
      if (block == nullptr) continue;
      block->reserve(width);
      bytes += block->bytes();
    }
  });
  width_ = width;

  // Blocks of vectors may have brought another format.
  const std::vector<Count> entries = context.comm.all_gather(largest_.entries);
  format_ = context.comm.broadcast(std::string(largest_.block->format()),
                                   static_cast<int>(std::ranges::max_element(entries) - entries.begin()));
  format_bytes_ = context.comm.sum(bytes);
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
