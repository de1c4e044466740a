#include "device/ell.hpp"

#include <array>

#include "device/cpu/formats.hpp"

namespace dspmv::cpu {
namespace {

template <Scalar T>
class EllMatrix final : public ell::Matrix<T> {
 public:
  EllMatrix(Device& device, const DeviceCsr<T>& a, Count width) : ell::Matrix<T>(device, a.rows, width) {
    const ell::Arrays<T> arrays = this->arrays();
    for (Count row = 0; row < a.rows; ++row) arrays.copy_row(a.view(), row);
  }

  void multiply(View<const T> x, View<T> y, Epilogue<T> epilogue) override {
    constexpr Count group = 256;  // rows whose sums stay in cache while their steps stream past
    const ell::Arrays<T> a = this->arrays();
    for (Count first = 0; first < a.rows; first += group) {
      const Count rows = std::min(group, a.rows - first);
      std::array<T, group> sums{};
      for (Count at = first; at < a.width * a.stride; at += a.stride) {
        for (Count i = 0; i < rows; ++i) {
          if (a.columns[at + i] != no_column) sums[i] += a.values[at + i] * x.data[a.columns[at + i]];
        }
      }
      for (Count i = 0; i < rows; ++i) epilogue.store(sums[i], y.data[first + i]);
    }
  }
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Device& device, const DeviceCsr<T>& a, Count width) {
  return std::make_unique<EllMatrix<T>>(device, a, width);
}

template std::unique_ptr<LocalMatrix<float>> make_ell(Device&, const DeviceCsr<float>&, Count);
template std::unique_ptr<LocalMatrix<double>> make_ell(Device&, const DeviceCsr<double>&, Count);

}  // namespace dspmv::cpu
