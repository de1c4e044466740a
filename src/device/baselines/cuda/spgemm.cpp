// cuSPARSE's SpGEMM. It draws its memory from the same pool as our own product does.

#include <limits>

#include "core/text.hpp"
#include "device/baselines/cuda/arrays.hpp"
#include "device/baselines/cuda/handles.hpp"
#include "device/baselines/libraries.hpp"

namespace dspmv::baselines {
namespace {

using Operand = Owned<cusparseConstSpMatDescr_t, cusparseDestroySpMat>;
using State = Owned<cusparseSpGEMMDescr_t, cusparseSpGEMM_destroyDescr>;

constexpr std::array algorithms{CUSPARSE_SPGEMM_ALG1, CUSPARSE_SPGEMM_ALG2, CUSPARSE_SPGEMM_ALG3};

/// The share of the products that ALG3 takes at a time.
constexpr float chunk_fraction = 0.2F;

void require_countable(Count entries) {
  if (entries < 0 || entries > std::numeric_limits<int>::max()) throw bad_input("too many entries for cuSPARSE");
}

template <Scalar T>
Operand describe(const DeviceCsr<T>& a, const Buffer<int>& starts) {
  require_countable(a.entries());
  cusparseConstSpMatDescr_t operand = nullptr;
  check_cusparse(cusparseCreateConstCsr(&operand, a.rows, a.cols, a.entries(), starts.data(), a.columns.data(),
                                        a.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                        CUSPARSE_INDEX_BASE_ZERO, data_type<T>));
  return Operand(operand);
}

template <Scalar T>
class CusparseProduct {
 public:
  CusparseProduct(Queue queue, const DeviceCsr<T>& a, const DeviceCsr<T>& b)
      : device_(queue.device),
        shape_{a.rows, b.cols},
        is_empty_(a.entries() == 0 || b.entries() == 0),
        a_starts_(narrow_starts(queue, a.starts.view())),
        b_starts_(narrow_starts(queue, b.starts.view())),
        handle_(make_handle(queue.stream)),
        a_(is_empty_ ? nullptr : describe(a, a_starts_)),
        b_(is_empty_ ? nullptr : describe(b, b_starts_)) {}

  CusparseArrays<T> form(Spgemm algorithm) {
    if (is_empty_) return {};  // cuSPARSE takes no matrix without entries, which a rank may well have
    CusparseArrays<T> c{.starts = {device_, shape_.rows + 1}, .columns = {}, .values = {}};
    begin(algorithm, c.starts.data());

    std::size_t survey_bytes = 0;
    call(cusparseSpGEMM_workEstimation, &survey_bytes, nullptr);
    Buffer<std::byte> survey = allocate<std::byte>(survey_bytes);
    call(cusparseSpGEMM_workEstimation, &survey_bytes, survey.data());

    std::size_t work_bytes = size_of_work(algorithm);
    Buffer<std::byte> work = allocate<std::byte>(work_bytes);
    call(cusparseSpGEMM_compute, &work_bytes, work.data());

    Shape shape;
    Count entries = 0;
    check_cusparse(cusparseSpMatGetSize(c_.get(), &shape.rows, &shape.cols, &entries));
    require_countable(entries);
    c.columns = allocate<LocalIndex>(entries);
    c.values = allocate<T>(entries);
    check_cusparse(cusparseCsrSetPointers(c_.get(), c.starts.data(), c.columns.data(), c.values.data()));
    call(cusparseSpGEMM_copy);
    return c;
  }

 private:
  void begin(Spgemm algorithm, int* starts) {
    algorithm_ = algorithms.at(static_cast<std::size_t>(algorithm));
    cusparseSpMatDescr_t c = nullptr;
    check_cusparse(cusparseCreateCsr(&c, shape_.rows, shape_.cols, 0, starts, nullptr, nullptr, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, data_type<T>));
    c_.reset(c);
    cusparseSpGEMMDescr_t state = nullptr;
    check_cusparse(cusparseSpGEMM_createDescr(&state));
    state_.reset(state);
  }

  std::size_t size_of_work(Spgemm algorithm) {
    std::size_t work_bytes = 0;
    if (algorithm == Spgemm::alg1) {
      call(cusparseSpGEMM_compute, &work_bytes, nullptr);
      return work_bytes;
    }
    std::size_t bytes = 0;
    call(cusparseSpGEMM_estimateMemory, chunk_fraction, &bytes, nullptr, nullptr);
    Buffer<std::byte> estimate = allocate<std::byte>(bytes);
    call(cusparseSpGEMM_estimateMemory, chunk_fraction, &bytes, estimate.data(), &work_bytes);
    return work_bytes;
  }

  template <typename Element>
  Buffer<Element> allocate(std::size_t size) {
    const double bytes = static_cast<double>(size) * sizeof(Element);
    if (bytes > static_cast<double>(device_.room())) throw bad_input("cuSPARSE asks for {}", byte_size(bytes));
    return {device_, static_cast<Count>(size)};
  }

  /// The phases differ in their last arguments alone.
  void call(auto phase, auto... last) {
    constexpr T one = 1;
    constexpr T zero = 0;
    const cusparseStatus_t status =
        phase(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, a_.get(),
              b_.get(), &zero, c_.get(), data_type<T>, algorithm_, state_.get(), last...);
    if (status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES) throw bad_input("too many products for cuSPARSE");
    check_cusparse(status);
  }

  Device& device_;
  Shape shape_;
  bool is_empty_;
  Buffer<int> a_starts_;
  Buffer<int> b_starts_;
  Handle handle_;
  Operand a_;
  Operand b_;

  // Of the product under way.
  cusparseSpGEMMAlg_t algorithm_ = CUSPARSE_SPGEMM_ALG1;
  SparseDescriptor c_;
  State state_;
};

}  // namespace

template <Scalar T>
Product<T> make_cusparse_product(Device& device, const DeviceCsr<T>& a, const DeviceCsr<T>& b) {
  auto product = std::make_shared<CusparseProduct<T>>(Queue{device, cuda::stream_of(device)}, a, b);
  return [product](Spgemm algorithm) { return product->form(algorithm); };
}

DSPMV_INSTANTIATE(make_cusparse_product);

}  // namespace dspmv::baselines
