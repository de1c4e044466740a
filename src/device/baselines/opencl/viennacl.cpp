// ViennaCL's products, on our own queue and vectors.

#include <bit>
#include <set>

#include "device/opencl/queue.hpp"

#define VIENNACL_WITH_OPENCL
#include <viennacl/compressed_matrix.hpp>
#include <viennacl/coordinate_matrix.hpp>
#include <viennacl/ell_matrix.hpp>
#include <viennacl/hyb_matrix.hpp>
#include <viennacl/sliced_ell_matrix.hpp>

#include "core/error.hpp"
#include "device/baselines/libraries.hpp"

namespace dspmv::baselines {
namespace {

/// A matrix on the host, with the iterators of uBLAS, from which ViennaCL builds each of its formats.
template <RealScalar T>
struct IterableCsr {
  struct Cursor {
    const Csr<T>* a;
    Count row;
    Count entry;

    [[nodiscard]] std::size_t index1() const { return row; }
    [[nodiscard]] std::size_t index2() const { return a->columns[entry]; }
    T operator*() const { return a->values[entry]; }
    bool operator==(const Cursor&) const = default;
  };

  // NOLINTBEGIN(readability-identifier-naming): they are uBLAS's
  using size_type = std::size_t;

  struct const_iterator2 : Cursor {
    void operator++() { ++this->entry; }
  };

  struct const_iterator1 : Cursor {
    void operator++() { ++this->row; }
    [[nodiscard]] const_iterator2 begin() const { return {{this->a, this->row, this->a->starts[this->row]}}; }
    [[nodiscard]] const_iterator2 end() const { return {{this->a, this->row, this->a->starts[this->row + 1]}}; }
  };
  // NOLINTEND(readability-identifier-naming)

  [[nodiscard]] std::size_t size1() const { return csr.rows(); }
  [[nodiscard]] std::size_t size2() const { return csr.cols; }
  [[nodiscard]] const_iterator1 begin1() const { return {{&csr, 0, 0}}; }
  [[nodiscard]] const_iterator1 end1() const { return {{&csr, csr.rows(), 0}}; }

  Csr<T> csr;
};

/// Of a format that pads each group of so many rows to its longest.
Count padded_slots(const std::vector<Count>& starts, Count group) {
  Count slots = 0;
  const Count rows = std::ssize(starts) - 1;
  for (Count first = 0; first < rows; first += group) {
    Count longest = 0;
    for (Count row = first; row < std::min(rows, first + group); ++row) {
      longest = std::max(longest, starts[row + 1] - starts[row]);
    }
    slots += longest * group;
  }
  return slots;
}

/// ViennaCL's CSR leaves y alone in empty rows at the end if a row that outgrows its local memory precedes them.
bool has_empty_tail_after_long_row(const std::vector<Count>& starts) {
  constexpr Count longest_local_row = 1024;
  const auto end_of_last_row = std::ranges::lower_bound(starts, starts.back());
  if (end_of_last_row == starts.begin() || end_of_last_row + 1 == starts.end()) return false;
  return *end_of_last_row - *(end_of_last_row - 1) > longest_local_row;
}

/// Gives each of the 64 work-groups whole rows with about equally many entries. ViennaCL 1.7.1 means to, but gives
/// nearly all to one, and its kernel writes out of bounds for an empty group that does not lie at the very start.
template <RealScalar T>
void balance_groups(opencl::Queue& queue, const viennacl::coordinate_matrix<T>& a, const std::vector<Count>& starts) {
  constexpr int groups = 64;
  std::vector<cl_uint> bounds(groups + 1);
  for (int group = 0; group <= groups; ++group) {
    bounds[group] = static_cast<cl_uint>(*std::ranges::lower_bound(starts, starts.back() * group / groups));
  }
  const auto empty_groups = std::ranges::unique(bounds);
  std::ranges::fill(empty_groups, 0);
  std::ranges::rotate(bounds, empty_groups.begin());
  opencl::check(clEnqueueWriteBuffer(queue.commands()(), a.handle3().opencl_handle().get(), CL_TRUE, 0,
                                     std::span(bounds).size_bytes(), bounds.data(), 0, nullptr, nullptr),
                "copying to the device");
}

void make_current(const opencl::Queue& queue) {
  const auto id = std::bit_cast<long>(queue.context()());  // ViennaCL keeps the context, so no other gets its address
  static std::set<long> known;
  if (known.insert(id).second) {
    viennacl::ocl::setup_context(id, queue.context()(), static_cast<cl_device_id>(queue.info().handle),
                                 queue.commands()());
  }
  viennacl::ocl::switch_context(id);
}

template <RealScalar T, typename Matrix>
class ViennaclMatrix final : public LocalMatrix<T> {
 public:
  ViennaclMatrix(opencl::Queue& queue, const IterableCsr<T>& a, Spmv baseline, Count slots)
      : queue_(queue), baseline_(baseline), slots_(slots) {
    viennacl::copy(a, a_);
    if constexpr (std::same_as<Matrix, viennacl::coordinate_matrix<T>>) balance_groups(queue, a_, a.csr.starts);
    if constexpr (std::same_as<Matrix, viennacl::hyb_matrix<T>>) {
      if (a_.ell_nnz() == 0) throw bad_input("{} cannot multiply when most rows are empty", name_of(baseline));
    }
  }

  [[nodiscard]] std::string_view format() const override { return name_of(baseline_); }
  [[nodiscard]] Count bytes() const override { return slots_ * entry_bytes<T>; }

  void reserve(int width) override {
    if (width > 1) throw bad_input("ViennaCL is timed with one vector");
  }

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    if (epilogue.gamma != 0) throw failure("ViennaCL's product adds no multiple of x");
    viennacl::vector<T> result = wrapped(y);
    viennacl::linalg::prod_impl(a_, wrapped(x), epilogue.alpha, result, epilogue.beta);
  }

 private:
  [[nodiscard]] viennacl::vector<T> wrapped(Block<const T> vector) const {
    const opencl::Location location = queue_.memory().locate(vector.data);
    return viennacl::vector<T>(location.buffer, vector.rows, location.offset / sizeof(T));
  }

  opencl::Queue& queue_;
  Spmv baseline_;
  Count slots_;
  Matrix a_;
};

}  // namespace

template <RealScalar T>
std::unique_ptr<LocalMatrix<T>> make_viennacl(Device& device, const DeviceCsr<T>& a, Spmv baseline) {
  const IterableCsr<T> host{{a.cols, download(device, a.starts.view()), download(device, a.columns.view()),
                             download(device, a.values.view())}};
  Count slots = a.entries();
  if (baseline == Spmv::viennacl_ell) slots = padded_slots(host.csr.starts, a.rows);
  if (baseline == Spmv::viennacl_sell) slots = padded_slots(host.csr.starts, 32);
  // ViennaCL cuts the size of an array to 32 bits. A value or a pair of indices has 8 bytes.
  const Count most_bytes = std::min(Count{UINT32_MAX}, device.largest_array());
  if (slots > std::min(most_bytes / 8, device.room() / entry_bytes<T>)) {
    throw bad_input("{} would not fit", name_of(baseline));
  }
  if (baseline == Spmv::viennacl_csr && has_empty_tail_after_long_row(host.csr.starts)) {
    throw bad_input("{} would skip the empty rows at the end", name_of(baseline));
  }
  opencl::Queue& queue = opencl::queue_of(device);
  make_current(queue);
  const auto make = [&]<typename Matrix> {
    return std::make_unique<ViennaclMatrix<T, Matrix>>(queue, host, baseline, slots);
  };
  if (baseline == Spmv::viennacl_coo) return make.template operator()<viennacl::coordinate_matrix<T>>();
  if (baseline == Spmv::viennacl_ell) return make.template operator()<viennacl::ell_matrix<T>>();
  if (baseline == Spmv::viennacl_sell) return make.template operator()<viennacl::sliced_ell_matrix<T>>();
  if (baseline == Spmv::viennacl_hyb) return make.template operator()<viennacl::hyb_matrix<T>>();
  return make.template operator()<viennacl::compressed_matrix<T>>();
}

DSPMV_FOR_EACH_REAL(Complex, DSPMV_FUNCTION_FOR, make_viennacl)

}  // namespace dspmv::baselines
