#include "device/cpu/backend.hpp"

#include <cmath>
#include <cstring>
#include <new>
#include <numeric>

#include <sys/mman.h>

#include "core/bits.hpp"
#include "core/host_memory.hpp"
#include "core/phases.hpp"
#include "device/cpu/dense.hpp"
#include "device/cpu/executor.hpp"
#include "device/cpu/formats.hpp"
#include "device/cpu/product.hpp"
#include "device/csr/algorithms.hpp"
#include "device/kernels.hpp"
#include "device/multigrid/steps.hpp"

namespace dspmv::cpu {
namespace {

template <Scalar T>
class CpuKernels final : public Kernels<T> {
 public:
  explicit CpuKernels(Device& device) : device_(device) {}

  DenseKernels<T>& dense() override { return *dense_; }
  CsrKernels<T>& csr() override { return csr_; }
  const MultigridKernels<T>& multigrid() override { return multigrid_; }

  void gather(Block<const T> x, View<const LocalIndex> places, Block<T> packed) override {
    parallel_ranges(places.size, [&](Range part) {
      for (Count i = part.begin; i < part.end; ++i) {
        for (int j = 0; j < x.width; ++j) packed.data[i * x.width + j] = x.data[Count{places.data[i]} * x.width + j];
      }
    });
  }

  void scatter_add(Block<const T> packed, View<const LocalIndex> places, Block<T> y) override {
    for (Count i = 0; i < places.size; ++i) {
      for (int j = 0; j < y.width; ++j) y.data[Count{places.data[i]} * y.width + j] += packed.data[i * y.width + j];
    }
  }

  double largest_magnitude(View<const T> x) override {
    // The bits of magnitudes have their order, with a NaN above all, and compare without a branch.
    std::uint64_t largest = 0;
    for (Count i = 0; i < x.size; ++i) largest = std::max(largest, bits_of(std::abs(magnitude(Wide<T>(x.data[i])))));
    return double_from_bits(largest);
  }

  double sum_of_squares(View<const T> x, double scale) override {
    // Adding in groups keeps the rounding error of a long vector small.
    constexpr Count group = 4096;
    Extended sum = 0;
    for (Count first = 0; first < x.size; first += group) {
      double part = 0;
      for (Count i = first; i < std::min(first + group, x.size); ++i) part += squared_magnitude(scale * x.data[i]);
      sum += part;
    }
    return static_cast<double>(sum);
  }

  DeviceCsr<T> compress(DeviceCoo<T> a) override {
    const Count entries = a.values.size();
    DeviceCsr<T> result(static_cast<LocalIndex>(a.shape.cols), {device_, a.shape.rows + 1}, {device_, entries},
                        {device_, entries});
    // Each start begins at the end of its row, and moves down as the row fills from the back.
    const std::span starts(result.starts.data(), result.starts.size());
    const std::span rows(a.rows.data(), entries);
    std::ranges::fill(starts, 0);
    for (const LocalIndex row : rows) ++starts[row];
    std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
    const View<LocalIndex> columns = result.columns.view();
    const View<T> values = result.values.view();
    for (Count k = entries - 1; k >= 0; --k) {
      const Count place = --starts[rows[k]];
      columns.data[place] = a.columns.data()[k];
      values.data[place] = a.values.data()[k];
    }
    return result;
  }

  Count longest_row(const DeviceCsr<T>& a) override {
    Count longest = 0;
    for (Count row = 0; row < a.rows; ++row) longest = std::max(longest, row_length(a.view(), row));
    return longest;
  }

  sell::Plan<T> plan_sell(const DeviceCsr<T>& a) override { return cpu::plan_sell(device_, a); }

  std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a) override { return cpu::make_csr(std::move(a)); }

  std::unique_ptr<LocalMatrix<T>> make_ell(const DeviceCsr<T>& a, Count width) override {
    return cpu::make_ell(device_, a, width);
  }

  std::unique_ptr<LocalMatrix<T>> make_sell(const DeviceCsr<T>& a, sell::Plan<T> plan) override {
    return cpu::make_sell(device_, a, std::move(plan), best_simd());
  }

  [[nodiscard]] Workspace product_workspace(LocalIndex cols) const override { return cpu::product_workspace<T>(cols); }

  std::unique_ptr<CountedProduct<T>> count_product(CsrView<T> a, const DeviceCsr<T>& b) override {
    return cpu::count_product(device_, a, b);
  }

 private:
  Device& device_;
  std::unique_ptr<DenseKernels<T>> dense_ = make_dense_kernels<T>();
  PortableCsrKernels<T, Executor> csr_{Executor(device_)};
  MultigridKernels<T> multigrid_ = multigrid_kernels_on<T>(Executor(device_));
};

class CpuTimer final : public DeviceTimer {
 public:
  explicit CpuTimer(bool adds_up) : adds_up_(adds_up) {}

  void start() override { watch_ = {}; }
  void stop() override { seconds_ = (adds_up_ ? seconds_ : 0) + watch_.seconds(); }
  [[nodiscard]] double seconds() const override { return seconds_; }

 private:
  bool adds_up_;
  Stopwatch watch_;
  double seconds_ = 0;
};

class CpuChannel final : public Channel {
 public:
  explicit CpuChannel(std::atomic<Count>& transferred) : Channel(transferred) {}

 private:
  std::byte* staging() override { return staging_.data(); }
  void copy(void* to, const void* from, Count bytes) override { std::memcpy(to, from, bytes); }
  void widen(double* to, const float* from, Count size) override { std::copy_n(from, size, to); }
  void wait() override {}

  UninitializedVector<std::byte> staging_ = UninitializedVector<std::byte>(staging_bytes);
};

class CpuDevice final : public Device {
 public:
  CpuDevice(Count capacity, bool can_spill) : Device("CPU", capacity), can_spill_(can_spill) {}

  [[nodiscard]] bool is_host() const override { return true; }
  [[nodiscard]] bool can_spill() const override { return can_spill_; }
  const AllKernels& all_kernels() override { return kernels_; }
  void copy(void* to, const void* from, Count bytes) override {
    if (bytes > 0) std::memcpy(to, from, bytes);
  }
  void clear(void* memory, Count bytes) override {
    if (bytes > 0) std::memset(memory, 0, bytes);
  }
  void synchronize() override {}
  std::unique_ptr<DeviceTimer> make_timer() override { return std::make_unique<CpuTimer>(false); }
  std::unique_ptr<DeviceTimer> make_total_timer() override { return std::make_unique<CpuTimer>(true); }

 private:
  static constexpr std::align_val_t page{4096};
  static constexpr Count huge_page = Count{1} << 21U;

  void copy_and_wait(void* to, const void* from, Count bytes) override { copy(to, from, bytes); }
  std::unique_ptr<Channel> make_channel(std::atomic<Count>& transferred) override {
    return std::make_unique<CpuChannel>(transferred);
  }
  void* acquire(Count bytes, bool /*on_host*/) override {
    void* memory = ::operator new(bytes, page);
    // Touching a large result for the first time in small pages takes as long as computing it.
    if (bytes >= 2 * huge_page) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }
  void release(void* memory, bool /*on_host*/) noexcept override { ::operator delete(memory, page); }

  bool can_spill_;
  AllKernels kernels_ = make_kernels<CpuKernels>(*this);
};

}  // namespace

std::unique_ptr<Device> open_device(Count capacity, bool can_spill) {
  return std::make_unique<CpuDevice>(capacity, can_spill);
}

}  // namespace dspmv::cpu
