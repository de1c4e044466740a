#pragma once

#include <span>
#include <vector>

#include "dist/vector/inner_product.hpp"

namespace dspmv {

/// Room for vectors that are spread over the ranks' devices, with what Gram-Schmidt needs. A Projection says how many
/// columns take part, from `first` on. No member waits for the device unless it moves data to or from the host.
template <Scalar T>
class Basis {
 public:
  /// Collective. Uninitialised. Projections are made in the `inner_product`, unless that is null.
  Basis(const Context& context, Layout layout, int capacity, InnerProduct<T>* inner_product = nullptr)
      : context_(&context),
        inner_product_(inner_product),
        layout_(std::move(layout)),
        values_(
            collectively(context.comm, [&] { return Buffer<T>(*context.device, stride_for(layout_) * capacity); })) {}

  /// The elements of a column on this rank, so that each starts on a cache line.
  static Count stride_for(const Layout& layout) { return ceil_div(layout.local_size(), 32) * 32; }

  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] View<T> operator[](int column) { return columns(column, 1)[0]; }

  void assign(int column, const std::vector<T>& local) {
    context_->device->transfer((*this)[column].data, local.data(), (*this)[column].bytes());
  }

  void copy(int from, int to) {
    if (from != to) context_->device->copy((*this)[to].data, (*this)[from].data, (*this)[to].bytes());
  }

  /// The same for any number of ranks.
  void randomize(int column, Random random) {
    if (!layout_.is_reordered()) {
      kernels().randomize((*this)[column], random, layout_.owned().begin);
      return;
    }
    std::vector<T> local(layout_.local_size());
    for (Index i = 0; i < std::ssize(local); ++i) {
      local[i] = random_element<T>(random.at(layout_.file_index(i)));
    }
    assign(column, local);
  }

  /// W = the columns from `first` on.
  void load(int first, Block<T> w) { kernels().interleave(columns(first, w.width), w); }

  /// The reverse.
  void store(int first, Block<const T> w) {
    context_->device->template kernels<T>().csr().deinterleave(w, columns(first, w.width));
  }

  void scale(int column, double factor) { kernels().axpby(0, (*this)[column], factor, (*this)[column], nullptr); }

  /// Collective. C = V^H W and W^H W, in one reduction.
  void project(int first, Block<const T> w, Projection<T> projection) {
    project(first, w, inner_product_ == nullptr ? w : inner_product_->image_of(w), projection);
  }

  /// Collective. The same without the inner product.
  void project_plainly(int first, Block<const T> w, Projection<T> projection) { project(first, w, w, projection); }

  /// W += weight V C
  void add_combination(int first, Projection<T> projection, Accumulator<T> weight, Block<T> w) {
    kernels().add_combination(columns(first, projection.count), projection, weight, w);
  }

  /// Collective. One pass of Gram-Schmidt: W = V C + Q R, and Q replaces W. It may join V as its next columns.
  void orthonormalize(int first, Block<T> w, Projection<T> projection, bool joins) {
    project(first, w, projection);
    kernels().orthonormalize(columns(first, projection.count), projection, w,
                             columns(first + projection.count, joins ? w.width : 0));
  }

  /// The columns from `first` on become V S. S has `count` rows, and is stored column by column.
  void rotate(int first, int count, const std::vector<T>& s) {
    if (s.empty()) return;
    const Buffer<T> on_device(*context_->device, s);
    kernels().rotate(columns(first, count), on_device.view(), static_cast<int>(s.size()) / count);
  }

  /// Collective. Copies this rank's part to the host.
  void fetch(int column, std::span<T> local) {
    context_->synchronize();
    collectively(context_->comm,
                 [&] { context_->device->transfer(local.data(), (*this)[column].data, (*this)[column].bytes()); });
  }

  /// Collective.
  [[nodiscard]] std::vector<T> local_column(int column) {
    std::vector<T> local = collectively(context_->comm, [&] { return std::vector<T>(layout_.local_size()); });
    fetch(column, local);
    return local;
  }

 private:
  [[nodiscard]] DenseKernels<T>& kernels() const { return context_->device->kernels<T>().dense(); }

  void project(int first, Block<const T> w, Block<const T> image, Projection<T> projection) {
    kernels().project(columns(first, projection.count), w, image, projection);
    const View<Accumulator<T>> sums = projection.sums();
    context_->transport->sum({reinterpret_cast<double*>(sums.data), sums.size * parts_in<T>});
  }

  [[nodiscard]] Columns<T> columns(int first, int count) {
    return {values_.data() + (first * stride_for(layout_)), layout_.local_size(), stride_for(layout_), count};
  }

  const Context* context_;
  InnerProduct<T>* inner_product_;
  Layout layout_;
  Buffer<T> values_;
};

}  // namespace dspmv
