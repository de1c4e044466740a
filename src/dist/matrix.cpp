#include "dist/matrix.hpp"

#include <numeric>

#include "device/kernels.hpp"

namespace dspmv {
namespace {

/// The matrix of ones that adds element k of a vector to element places[k] of one that has `size`.
template <Scalar T>
Csr<T> summation(const std::vector<LocalIndex>& places, Count size) {
  Csr<T> selection{size, std::vector<Count>(places.size() + 1), places, std::vector<T>(places.size(), 1)};
  std::iota(selection.starts.begin(), selection.starts.end(), 0);
  return transpose(selection);
}

struct Block {
  Count entries = 0;
  Format format = Format::csr;

  auto operator<=>(const Block&) const = default;
};

}  // namespace

/// Puts blocks on the device, and keeps account of them.
template <Scalar T>
class Matrix<T>::Builder {
 public:
  Builder(Device& device, Format format, PhaseClock& clock) : device_(device), format_(format), clock_(clock) {}

  std::unique_ptr<LocalMatrix<T>> block(const Csr<T>& a) {
    std::unique_ptr<LocalMatrix<T>> matrix = convert(a, format_);
    largest_ = std::max(largest_, Block{a.entries(), matrix->format()});
    return matrix;
  }

  std::unique_ptr<LocalMatrix<T>> convert(const Csr<T>& a, Format format) {
    clock_.enter(Phase::upload);
    DeviceCsr<T> uploaded(device_, a);
    clock_.enter(Phase::setup);
    std::unique_ptr<LocalMatrix<T>> matrix = make_local_matrix(device_, std::move(uploaded), format);
    bytes_ += matrix->bytes();
    return matrix;
  }

  [[nodiscard]] Block largest() const { return largest_; }
  [[nodiscard]] Count bytes() const { return bytes_; }

 private:
  Device& device_;
  Format format_;
  PhaseClock& clock_;
  Block largest_;
  Count bytes_ = 0;
};

template <Scalar T>
Matrix<T>::Matrix(const Context& context, const SplitMatrix<T>& a, Orientation orientation, Format format,
                  PhaseClock& clock)
    : context_(context),
      domain_(orientation == Orientation::plain ? a.cols : a.rows),
      range_(orientation == Orientation::plain ? a.rows : a.cols),
      format_(format) {
  clock.enter(Phase::setup);
  Device& device = *context.device;
  Builder build(device, format, clock);
  collectively(context.comm, [&] {
    orientation == Orientation::plain ? build_plain(a, build) : build_transposed(a, build);
    packed_ = Buffer<T>(device, packed_places_.size());
    updates_ = Buffer<T>(device, updated_places_.size());
    device.synchronize();
  });
  if (format == Format::automatic) format_ = context.comm.max(build.largest()).format;
  bytes_ = context.comm.sum(build.bytes());
}

template <Scalar T>
void Matrix<T>::build_plain(const SplitMatrix<T>& a, Builder& build) {
  Device& device = *context_.device;
  packed_places_ = Buffer<LocalIndex>(device, a.halo.shared);
  outgoing_legs_ = a.halo.shared_legs;
  owned_ = build.block(a.owned);
  incoming_ = Buffer<T>(device, a.halo.ghosts);
  incoming_legs_ = a.halo.ghost_legs;
  after_receiving_ = build.block(a.boundary);
  updated_places_ = Buffer<LocalIndex>(device, a.boundary_rows);
}

template <Scalar T>
void Matrix<T>::build_transposed(const SplitMatrix<T>& a, Builder& build) {
  Device& device = *context_.device;
  packed_places_ = Buffer<LocalIndex>(device, a.boundary_rows);
  before_sending_ = build.block(transpose(a.boundary));
  outgoing_ = Buffer<T>(device, a.halo.ghosts);
  outgoing_legs_ = a.halo.ghost_legs;
  owned_ = build.block(transpose(a.owned));
  incoming_ = Buffer<T>(device, std::ssize(a.halo.shared));
  incoming_legs_ = a.halo.shared_legs;
  Csr<T> sums = summation<T>(a.halo.shared, a.cols.local_size());
  updated_places_ = Buffer<LocalIndex>(device, drop_empty_rows(sums));
  after_receiving_ = build.convert(sums, Format::automatic);
}

template <Scalar T>
void Matrix<T>::apply(const Vector<T>& x, Vector<T>& y, Epilogue<T> epilogue) {
  Kernels<T>& kernels = context_.device->kernels<T>();
  kernels.gather(x.view(), packed_places_.view(), packed_.view());
  if (before_sending_) before_sending_->multiply(packed_.view(), outgoing_.view(), {});
  context_.transport->start({(before_sending_ ? outgoing_ : packed_).view(), outgoing_legs_},
                            {incoming_.view(), incoming_legs_});
  owned_->multiply(x.view(), y.view(), epilogue);
  context_.transport->finish();
  after_receiving_->multiply(incoming_.view(), updates_.view(), {.alpha = epilogue.alpha});
  kernels.scatter_add(updates_.view(), updated_places_.view(), y.view());
}

template class Matrix<float>;
template class Matrix<double>;

}  // namespace dspmv
