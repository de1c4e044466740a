#include "device/ell.hpp"

#include <array>

#include "device/cpu/executor.hpp"
#include "device/cpu/formats.hpp"

namespace dspmv::cpu {
namespace {

template <Scalar T>
class EllMatrix final : public ell::Matrix<T> {
 public:
  EllMatrix(Device& device, const DeviceCsr<T>& a, Count width) : ell::Matrix<T>(Executor(device), a, width) {}

  void multiply(Block<const T> x, Block<T> y, Epilogue<T> epilogue) override {
    const ell::Arrays<T> a = this->arrays();
    const Count slots = a.width * a.stride;
    multiply_in_groups(x, y, epilogue, slots, [&]<int size>(const Operands<T, size>& operands, Range group) {
      std::array<Pack<T, size>, group_size> sums{};
      for (Count at = group.begin; at < slots; at += a.stride) {
        for (Count i = 0; i < group.size(); ++i) {
          if (a.columns[at + i] != no_column) sums[i] += a.values[at + i] * operands.x_at(a.columns[at + i]);
        }
      }
      for (Count i = 0; i < group.size(); ++i) operands.store(group.begin + i, sums[i]);
    });
  }
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_ell(Device& device, const DeviceCsr<T>& a, Count width) {
  return std::make_unique<EllMatrix<T>>(device, a, width);
}

DSPMV_INSTANTIATE(make_ell);

}  // namespace dspmv::cpu
