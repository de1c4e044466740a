#include "device/cpu/formats.hpp"

namespace dspmv::cpu {
namespace {

template <Scalar T>
class CsrMatrix final : public LocalMatrix<T> {
 public:
  explicit CsrMatrix(DeviceCsr<T> a) : a_(std::move(a)) {}

  [[nodiscard]] Format format() const override { return Format::csr; }
  [[nodiscard]] Count bytes() const override { return a_.bytes(); }

  void multiply(View<const T> x, View<T> y, Epilogue<T> epilogue) override {
    const CsrView<T> a = a_.view();
    for (Count row = 0; row < a.rows; ++row) {
      double sum = 0;  // a float would stop growing in a row of millions
      for (Count k = a.starts[row]; k < a.starts[row + 1]; ++k) sum += double{a.values[k]} * x.data[a.columns[k]];
      epilogue.store(static_cast<T>(sum), y.data[row]);
    }
  }

 private:
  DeviceCsr<T> a_;
};

}  // namespace

template <Scalar T>
std::unique_ptr<LocalMatrix<T>> make_csr(DeviceCsr<T> a) {
  return std::make_unique<CsrMatrix<T>>(std::move(a));
}

template std::unique_ptr<LocalMatrix<float>> make_csr(DeviceCsr<float>);
template std::unique_ptr<LocalMatrix<double>> make_csr(DeviceCsr<double>);

}  // namespace dspmv::cpu
