#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/cuda/cusparse_arrays.hpp"
#include "device/cuda/cusparse_handles.hpp"
#include "device/cuda/operations.hpp"

namespace dspmv::cuda {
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
BlockDescriptor describe(Block<const T> block) {
  cusparseDnMatDescr_t descriptor = nullptr;
  T* elements = const_cast<T*>(block.data);  // NOLINT(cppcoreguidelines-pro-type-const-cast): as above
  check_cusparse(cusparseCreateDnMat(&descriptor, block.rows, block.width, block.width, elements, data_type<T>,
                                     CUSPARSE_ORDER_ROW));
  return BlockDescriptor(descriptor);
}

cusparseSpMVAlg_t algorithm_of(Format format) {
  if (format == Format::cusparse_sell) return CUSPARSE_SPMV_SELL_ALG1;
  return format == Format::cusparse_alg2 ? CUSPARSE_SPMV_CSR_ALG2 : CUSPARSE_SPMV_CSR_ALG1;
}

template <Scalar T>
class CusparseMatrix final : public LocalMatrix<T> {
 public:
  CusparseMatrix(Queue queue, Format format, Shape shape, Count entries, CusparseArrays<T> arrays)
      : device_(queue.device), format_(format), arrays_(std::move(arrays)), handle_(make_handle(queue.stream)) {
    describe_matrix(shape, entries);
    // The analysis wants vectors of the right size, but not the ones that products will use.
    const Buffer<T> x(queue.device, shape.cols);
    const Buffer<T> y(queue.device, shape.rows);
    std::size_t workspace_bytes = 0;
    call(cusparseSpMV_bufferSize, x.view(), y.view(), {}, &workspace_bytes);
    workspace_ = Buffer<std::byte>(queue.device, std::max<Count>(1, static_cast<Count>(workspace_bytes)));
    call(cusparseSpMV_preprocess, x.view(), y.view(), {}, workspace_.data());
  }

  [[nodiscard]] Format format() const override { return format_; }
  [[nodiscard]] Count bytes() const override {
    return arrays_.starts.bytes() + arrays_.columns.bytes() + arrays_.values.bytes();
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    if (epilogue.gamma != 0) throw failure("cuSPARSE's product cannot add a multiple of x");
    x.width == 1 ? call(cusparseSpMV, x.elements(), y.elements(), epilogue, workspace_.data())
                 : multiply_block(x, y, epilogue);
  }

 private:
  void multiply_block(Block<const T> x, Block<T> y, Epilogue<T> epilogue) {
    const auto call_on_blocks = [&](auto function, auto last) {
      check_cusparse(function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE,
                              &epilogue.alpha, matrix_.get(), describe(x).get(), &epilogue.beta,
                              describe<T>(Block<const T>(y)).get(), data_type<T>, CUSPARSE_SPMM_CSR_ALG2, last));
    };
    std::size_t workspace_bytes = 0;
    call_on_blocks(cusparseSpMM_bufferSize, &workspace_bytes);
    Buffer<std::byte> workspace(device_, static_cast<Count>(workspace_bytes));
    call_on_blocks(cusparseSpMM, workspace.data());
  }

  void describe_matrix(Shape shape, Count entries) {
    cusparseSpMatDescr_t a = nullptr;
    auto& [starts, columns, values] = arrays_;
    check_cusparse(format_ == Format::cusparse_sell
                       ? cusparseCreateSlicedEll(&a, shape.rows, shape.cols, entries, values.size(), sell::lanes,
                                                 starts.data(), columns.data(), values.data(), CUSPARSE_INDEX_32I,
                                                 CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<T>)
                       : cusparseCreateCsr(&a, shape.rows, shape.cols, entries, starts.data(), columns.data(),
                                           values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                           CUSPARSE_INDEX_BASE_ZERO, data_type<T>));
    matrix_.reset(a);
  }

  /// The three SpMV functions differ in their last argument alone.
  void call(auto function, View<const T> x, View<const T> y, Epilogue<T> epilogue, auto last) {
    check_cusparse(function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &epilogue.alpha, matrix_.get(),
                            describe(x).get(), &epilogue.beta, describe(y).get(), data_type<T>, algorithm_of(format_),
                            last));
  }

  Device& device_;
  Format format_;
  CusparseArrays<T> arrays_;
  Buffer<std::byte> workspace_;
  Handle handle_;
  SparseDescriptor matrix_;
};

void require_32_bits(Format format, Count slots) {
  if (slots <= std::numeric_limits<int>::max()) return;
  throw bad_input("--format {} holds at most {} entries on a rank, and this one has {}; use --format auto",
                  name_of(format), with_commas(std::numeric_limits<int>::max()), with_commas(slots));
}

template <Scalar T>
CusparseArrays<T> sliced_arrays(Queue queue, const DeviceCsr<T>& a) {
  // Past this much padding it cannot be the fastest of cuSPARSE's formats, and may take minutes.
  const Count most_slots = 4 * a.entries() + (Count{1} << 20U);
  const sell::Plan<T> plan = plan_sell(queue, a);
  if (plan.slots() > most_slots || plan.slots() * entry_bytes<T> > queue.device.room()) {
    throw bad_input("cuSPARSE's sliced ELL would pad {} entries to {}", a.entries(), plan.slots());
  }
  require_32_bits(Format::cusparse_sell, plan.slots());
  return cusparse_sell_arrays(queue, a, plan);
}

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_cusparse(Queue queue, DeviceCsr<T> a, Format format) {
  const Shape shape{a.rows, a.cols};
  const Count entries = a.entries();
  require_32_bits(format, entries);
  return std::make_unique<CusparseMatrix<T>>(
      queue, format, shape, entries,
      format == Format::cusparse_sell ? sliced_arrays(queue, a) : cusparse_csr_arrays(queue, std::move(a)));
}

template std::unique_ptr<LocalMatrix<float>> make_cusparse(Queue, DeviceCsr<float>, Format);
template std::unique_ptr<LocalMatrix<double>> make_cusparse(Queue, DeviceCsr<double>, Format);

}  // namespace dspmv::cuda
