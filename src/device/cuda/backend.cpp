#include "device/cuda/backend.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/waiting.hpp"
#include "device/cuda/dense.hpp"
#include "device/cuda/libraries.hpp"
#include "device/cuda/operations.hpp"
#include "device/kernels.hpp"
#include "device/multigrid/kernels.hpp"
#include "device/sell/plan.hpp"

namespace dspmv::cuda {
namespace {

template <Scalar T>
class CudaKernels final : public Kernels<T> {
 public:
  CudaKernels(Queue queue, SideStreams& sides) : queue_(queue), sides_(sides) {}

  DenseKernels<T>& dense() override { return *dense_; }
  CsrKernels<T>& csr() override { return *csr_; }
  const MultigridKernels<T>& multigrid() override { return multigrid_; }

  void gather(Block<const T> x, View<const LocalIndex> places, Block<T> packed) override {
    cuda::gather(queue_, x, places, packed);
  }
  void scatter_add(Block<const T> packed, View<const LocalIndex> places, Block<T> y) override {
    cuda::scatter_add(queue_, packed, places, y);
  }
  double largest_magnitude(View<const T> x) override { return cuda::largest_magnitude(queue_, x); }
  double sum_of_squares(View<const T> x, double scale) override { return cuda::sum_of_squares(queue_, x, scale); }
  DeviceCsr<T> compress(DeviceCoo<T> a) override { return cuda::compress(queue_, std::move(a)); }
  Count longest_row(const DeviceCsr<T>& a) override { return cuda::longest_row(queue_, a); }
  sell::Plan<T> plan_sell(const DeviceCsr<T>& a) override { return cuda::plan_sell(queue_, a); }

  std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a) override { return cuda::make_csr(queue_, std::move(a)); }
  std::unique_ptr<LocalMatrix<T>> make_ell(const DeviceCsr<T>& a, Count width) override {
    return cuda::make_ell(queue_, a, width);
  }
  std::unique_ptr<LocalMatrix<T>> make_sell(const DeviceCsr<T>& a, sell::Plan<T> plan) override {
    return cuda::make_sell(queue_, a, std::move(plan));
  }
  bool is_small_for_slices(const DeviceCsr<T>& a) override { return cuda::is_small_for_slices(queue_, a); }
  std::unique_ptr<LocalMatrix<T>> make_stencil(const DeviceCsr<T>& a) override { return cuda::make_stencil(queue_, a); }
  std::unique_ptr<LocalMatrix<T>> make_sweep(const DeviceCsr<T>& a, Orientation orientation) override {
    return cuda::make_sweep(queue_, a, orientation);
  }

  [[nodiscard]] Workspace product_workspace(LocalIndex /*cols*/) const override { return cuda::product_workspace(); }
  std::unique_ptr<CountedProduct<T>> count_product(CsrView<T> a, const DeviceCsr<T>& b) override {
    return cuda::count_product(queue_, sides_, a, b);
  }

 private:
  Queue queue_;
  SideStreams& sides_;
  std::unique_ptr<DenseKernels<T>> dense_ = make_dense_kernels<T>(queue_);
  std::unique_ptr<CsrKernels<T>> csr_ = make_csr_kernels<T>(queue_);
  MultigridKernels<T> multigrid_ = make_multigrid_kernels<T>(queue_);
};

class CudaTimer final : public DeviceTimer {
 public:
  explicit CudaTimer(cudaStream_t stream) : stream_(stream) {}

  void start() override { check(cudaEventRecord(start_.get(), stream_), "starting a timer"); }
  void stop() override { check(cudaEventRecord(stop_.get(), stream_), "stopping a timer"); }
  [[nodiscard]] double seconds() const override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading a timer");
    return milliseconds / 1e3;
  }

 private:
  cudaStream_t stream_;
  Event start_ = make_event(cudaEventDefault);
  Event stop_ = make_event(cudaEventDefault);
};

class CudaGraph final : public Recording {
 public:
  CudaGraph(cudaStream_t stream, const std::function<void()>& work) : stream_(stream) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "recording a graph");
    cudaGraph_t captured = nullptr;
    try {
      work();
    } catch (...) {
      cudaStreamEndCapture(stream, &captured);              // or what is freed on the way out would be recorded
      if (captured != nullptr) cudaGraphDestroy(captured);  // NCCL would not close while a graph of it exists
      throw;
    }
    check(cudaStreamEndCapture(stream, &captured), "recording a graph");
    const Owned<cudaGraph_t, cudaGraphDestroy> graph(captured);
    cudaGraphExec_t ready = nullptr;
    // Without the flag a halo would take the priority of the launching stream, and queue behind the product.
    check(cudaGraphInstantiate(&ready, captured, cudaGraphInstantiateFlagUseNodePriority), "preparing a graph");
    graph_.reset(ready);
  }

  void replay() override {
    const Waiting waiting(Wait::device);
    check(cudaGraphLaunch(graph_.get(), stream_), "launching a graph");
  }

 private:
  cudaStream_t stream_;
  Owned<cudaGraphExec_t, cudaGraphExecDestroy> graph_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(int ordinal, std::string name, Count capacity)
      : Device(std::move(name), capacity), ordinal_(ordinal), pool_(make_pool(ordinal, capacity)) {}

  const AllKernels& all_kernels() override { return kernels_; }
  [[nodiscard]] bool overlaps_copies() const override { return true; }
  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }

  void copy(void* to, const void* from, Count bytes) override {
    if (bytes > 0) check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
  }
  void clear(void* memory, Count bytes) override {
    if (bytes > 0) check(cudaMemsetAsync(memory, 0, bytes, stream()), "clearing memory");
  }
  void synchronize() override {
    const Waiting waiting(Wait::device);
    check(cudaStreamSynchronize(stream()), "running a kernel");
  }
  void follow_stream(std::optional<void*> callers) override { callers_stream_ = callers; }
  void take_over() override {
    check(cudaSetDevice(ordinal_), "opening the GPU");
    if (callers_stream_) {
      order_streams(static_cast<cudaStream_t>(*callers_stream_), stream(), handover_);
    } else {
      check(cudaDeviceSynchronize(), "waiting for the caller's work");
    }
  }
  bool hand_back() override {
    if (callers_stream_) order_streams(stream(), static_cast<cudaStream_t>(*callers_stream_), handover_);
    return callers_stream_.has_value();
  }
  [[nodiscard]] bool can_address(const void* memory) const override {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, memory), "finding where an array lies");
    if (attributes.type != cudaMemoryTypeDevice) return false;
    if (attributes.device == ordinal_) return true;
    // We would not wait for the work that is queued there.
    throw bad_input("an array lies on GPU {}, but this rank's session is on GPU {}; set SessionOptions::gpu",
                    attributes.device, ordinal_);
  }
  std::unique_ptr<DeviceTimer> make_timer() override { return std::make_unique<CudaTimer>(stream()); }
  std::unique_ptr<DeviceTimer> make_total_timer() override { return cuda::make_total_timer({*this, stream()}); }
  std::unique_ptr<Recording> record(const std::function<void()>& work) override {
    return std::make_unique<CudaGraph>(stream(), work);
  }

 private:
  void copy_and_wait(void* to, const void* from, Count bytes) override {
    const Waiting waiting(Wait::device);  // a copy to the host waits by itself
    copy(to, from, bytes);
    synchronize();
  }

  std::unique_ptr<Channel> make_channel(std::atomic<Count>& transferred) override {
    return cuda::make_channel(ordinal_, transferred);
  }

  void* acquire(Count bytes, bool on_host) override {
    void* memory = nullptr;
    if (on_host) {
      if (cudaMallocHost(&memory, bytes) == cudaSuccess) return memory;
      cudaGetLastError();
      throw AllocationFailure(bytes);
    }
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream());
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // or the next launch would report it again
      throw Blame::this_rank(fmt::format(
          "out of memory on {}: could not get {} more, after a peak of {}; use more GPUs, --precision f32, or "
          "for spgemm a lower --memory",
          name(), byte_size(static_cast<double>(bytes)), byte_size(static_cast<double>(peak_bytes()))));
    }
    check(status, "allocating memory");
    return memory;
  }

  void release(void* memory, bool on_host) noexcept override {
    if (on_host) cudaStreamSynchronize(stream());
    on_host ? cudaFreeHost(memory) : cudaFreeAsync(memory, stream());
  }

  int ordinal_;
  Pool pool_;
  Stream stream_ = make_stream(Priority::normal);
  SideStreams sides_;
  std::optional<void*> callers_stream_;
  Event handover_ = make_event(cudaEventDisableTiming);
  AllKernels kernels_ = make_kernels<CudaKernels>(Queue{*this, stream()}, sides_);
};

}  // namespace

std::map<std::string, std::string> versions() {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const auto of_cuda = [](int code) {
    return code == 0 ? "none" : fmt::format("{}.{}", code / 1000, code % 1000 / 10);
  };
  const auto of_library = [](const SharedLibrary& library, auto get) {
    if (!library.is_loaded()) return library.built_version();
    const auto part = [&](libraryPropertyType which) {
      int number = 0;
      get(which, &number);
      return number;
    };
    return fmt::format("{}.{}.{}", part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL));
  };
  return {{"cuda_driver", of_cuda(driver)},
          {"cuda_runtime", of_cuda(CUDART_VERSION)},
          {"cusolver", of_library(cusolver, cusolverGetProperty)},
          {"cusparse", of_library(cusparse, cusparseGetProperty)}};
}

std::unique_ptr<Device> open_device(const Gpu& gpu, Count capacity) {
  return std::make_unique<CudaDevice>(gpu.ordinal, open_gpu(gpu), capacity);
}

cudaStream_t stream_of(Device& device) {
  return dynamic_cast<CudaDevice&>(device).stream();
}

}  // namespace dspmv::cuda
