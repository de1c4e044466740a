#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/baselines/cuda/arrays.hpp"
#include "device/baselines/cuda/handles.hpp"
#include "device/baselines/libraries.hpp"

namespace dspmv::baselines {
namespace {

using VectorDescriptor = Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>;
using BlockDescriptor = Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;

template <Scalar T>
VectorDescriptor describe(View<const T> vector) {
  cusparseDnVecDescr_t descriptor = nullptr;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): one kind of descriptor serves x and y
  check_cusparse(cusparseCreateDnVec(&descriptor, vector.size, const_cast<T*>(vector.data), data_type<T>));
  return VectorDescriptor(descriptor);
}

template <Scalar T>
BlockDescriptor describe(Block<const T> block, Spmv baseline) {
  cusparseDnMatDescr_t descriptor = nullptr;
  T* elements = const_cast<T*>(block.data);  // NOLINT(cppcoreguidelines-pro-type-const-cast): as above
  const bool by_columns = baseline == Spmv::cusparse_by_columns;
  check_cusparse(cusparseCreateDnMat(&descriptor, block.rows, block.width, by_columns ? block.rows : block.width,
                                     elements, data_type<T>, by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
  return BlockDescriptor(descriptor);
}

template <Scalar T>
cusparseOperation_t operation_for(Orientation orientation) {
  if (orientation == Orientation::plain) return CUSPARSE_OPERATION_NON_TRANSPOSE;
  return is_complex<T> && orientation == Orientation::adjoint ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
                                                              : CUSPARSE_OPERATION_TRANSPOSE;
}

cusparseSpMVAlg_t vector_algorithm(Spmv baseline) {
  if (baseline == Spmv::cusparse_sell) return CUSPARSE_SPMV_SELL_ALG1;
  return baseline == Spmv::cusparse_alg2 ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_CSR_ALG1;
}

cusparseSpMMAlg_t block_algorithm(Spmv baseline) {
  if (baseline == Spmv::cusparse_alg3) return CUSPARSE_SPMM_CSR_ALG3;
  return baseline == Spmv::cusparse_alg2 ? CUSPARSE_SPMM_CSR_ALG2 : CUSPARSE_SPMM_CSR_ALG1;
}

template <Scalar T>
class CusparseMatrix final : public LocalMatrix<T> {
 public:
  CusparseMatrix(Queue queue, Spmv baseline, Orientation orientation, Shape shape, Count entries,
                 CusparseArrays<T> arrays)
      : device_(queue.device),
        baseline_(baseline),
        operation_(operation_for<T>(orientation)),
        shape_(orientation == Orientation::plain ? shape : shape.transposed()),
        arrays_(std::move(arrays)),
        handle_(make_handle(queue.stream)) {
    describe_matrix(shape, entries);
  }

  [[nodiscard]] std::string_view format() const override { return name_of(baseline_); }
  [[nodiscard]] Count bytes() const override { return arrays_.bytes(); }

  /// The analysis wants vectors of the right size, but not the ones that products will use.
  void reserve(int width) override {
    const Buffer<T> x(device_, shape_.cols * width);
    Buffer<T> y(device_, shape_.rows * width);
    analyse({x.data(), shape_.cols, width}, {y.data(), shape_.rows, width});
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    if (epilogue.gamma != 0) throw failure("cuSPARSE's product cannot add a multiple of x");
    analyse(x, y);
    call(cusparseSpMV, cusparseSpMM, x, y, epilogue, workspace_.data());
  }

 private:
  void analyse(Block<const T> x, Block<T> y) {
    if (x.width == analysed_width_) return;
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, cusparseSpMM_bufferSize, x, y, {}, &bytes);
    workspace_ = Buffer<std::byte>(device_, std::max<Count>(1, static_cast<Count>(bytes)));
    call(cusparseSpMV_preprocess, cusparseSpMM_preprocess, x, y, {}, workspace_.data());
    analysed_width_ = x.width;
  }

  /// The three functions of a product differ in their last argument alone.
  void call(auto for_vector, auto for_block, Block<const T> x, Block<const T> y, Epilogue<T> epilogue, auto last) {
    if (x.width == 1) {
      check_cusparse(for_vector(handle_.get(), operation_, &epilogue.alpha, matrix_.get(), describe(x.elements()).get(),
                                &epilogue.beta, describe(y.elements()).get(), data_type<T>, vector_algorithm(baseline_),
                                last));
    } else {
      check_cusparse(for_block(handle_.get(), operation_, CUSPARSE_OPERATION_NON_TRANSPOSE, &epilogue.alpha,
                               matrix_.get(), describe(x, baseline_).get(), &epilogue.beta,
                               describe(y, baseline_).get(), data_type<T>, block_algorithm(baseline_), last));
    }
  }

  void describe_matrix(Shape shape, Count entries) {
    cusparseSpMatDescr_t a = nullptr;
    auto& [starts, columns, values] = arrays_;
    check_cusparse(
        baseline_ == Spmv::cusparse_sell
            ? cusparseCreateSlicedEll(&a, shape.rows, shape.cols, entries, values.size(), cusparse_slice_rows,
                                      starts.data(), columns.data(), values.data(), CUSPARSE_INDEX_32I,
                                      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<T>)
            : cusparseCreateCsr(&a, shape.rows, shape.cols, entries, starts.data(), columns.data(), values.data(),
                                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<T>));
    matrix_.reset(a);
  }

  Device& device_;
  Spmv baseline_;
  cusparseOperation_t operation_;
  Shape shape_;  ///< After the operation.
  CusparseArrays<T> arrays_;
  int analysed_width_ = 0;
  Buffer<std::byte> workspace_;
  Handle handle_;
  SparseDescriptor matrix_;
};

void require_32_bits(Spmv baseline, Count slots) {
  if (slots <= std::numeric_limits<int>::max()) return;
  throw bad_input("--format {} holds at most {} entries on a rank, and this one has {}; use --format auto",
                  name_of(baseline), with_commas(std::numeric_limits<int>::max()), with_commas(slots));
}

template <Scalar T>
CusparseArrays<T> sliced_arrays(Queue queue, const DeviceCsr<T>& a) {
  // Past this much padding it cannot be the fastest of cuSPARSE's formats, and may take minutes.
  const Count most_slots = 4 * a.entries() + (Count{1} << 20U);
  const Buffer<Count> starts = padded_slice_starts(queue, a);
  const Count slots = download_one(queue.device, starts.data() + starts.size() - 1);
  if (slots > most_slots || slots * entry_bytes<T> > queue.device.room()) {
    throw bad_input("cuSPARSE's sliced ELL would pad {} entries to {}", a.entries(), slots);
  }
  require_32_bits(Spmv::cusparse_sell, slots);
  return cusparse_sell_arrays(queue, a, starts.view(), slots);
}

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_cusparse(Device& device, DeviceCsr<T> a, Spmv baseline, Orientation orientation) {
  const Queue queue{device, cuda::stream_of(device)};
  const Shape shape{a.rows, a.cols};
  const Count entries = a.entries();
  require_32_bits(baseline, entries);
  return std::make_unique<CusparseMatrix<T>>(
      queue, baseline, orientation, shape, entries,
      baseline == Spmv::cusparse_sell ? sliced_arrays(queue, a) : cusparse_csr_arrays(queue, std::move(a)));
}

DSPMV_INSTANTIATE(make_cusparse);

}  // namespace dspmv::baselines
