#pragma once

// The ScalingKernels, written once for all back ends. Steps see a Single as the floats that it consists of.

#include "device/executor.hpp"
#include "device/multigrid/kernels.hpp"

namespace dspmv {

template <Scalar T, StepExecutor Executor>
class ScalingSteps final : public ScalingKernels<T> {
 public:
  explicit ScalingSteps(Executor executor) : executor_(executor) {}

  Buffer<T> scales(SquareRows<T> a) override {
    Buffer<T> found(device(), a.csr.rows);
    T* to = found.data();
    executor_.each_row(a.csr, DSPMV_STEP((a, to), (Count row), { to[row] = static_cast<T>(scale_of_row(a, row)); }));
    return found;
  }

  Buffer<double> masses(View<const T> scales, const double* growths) override {
    Buffer<double> found(device(), scales.size);
    double* to = found.data();
    const auto weigh = DSPMV_STEP((scales, growths, to), (Count row), {
      const double scale = magnitude(static_cast<Wide<T>>(scales.data[row]));
      to[row] = scale == 0 ? 0 : (growths == nullptr ? 1 : growths[row]) / scale / scale;
    });
    executor_.each_apart(scales.size, weigh);
    return found;
  }

  Buffer<double> inherit_growths(CsrView<T> restriction, const double* masses, double most, T* scales) override {
    Buffer<double> inherited(device(), restriction.rows);
    double* to = inherited.data();
    const auto inherit = DSPMV_STEP((restriction, masses, most, scales, to), (Count row), {
      double mass = 0;
      for (Count k = restriction.starts[row]; k < restriction.starts[row + 1]; ++k) {
        const double share = squared_magnitude(static_cast<Wide<T>>(restriction.values[k]));
        mass += (share < 1 ? share : 1) * masses[restriction.columns[k]];
      }
      const double growth = mass * squared_magnitude(static_cast<Wide<T>>(scales[row]));
      to[row] = growth <= most ? growth : 0;
      if (growth > most) scales[row] = static_cast<T>(0.0);
    });
    executor_.each_row(restriction, inherit);
    return inherited;
  }

  Buffer<Single<T>> scaled_values(const DeviceCsr<T>& csr, ScaleFactors<T> rows, ScaleFactors<T> columns) override {
    Buffer<Single<T>> values(device(), csr.entries());
    auto* to = reinterpret_cast<float*>(values.data());
    const CsrView<T> a = csr.view();
    const auto scale = DSPMV_STEP((a, rows, columns, to), (Count row, Count k),
                                  { store_single(to, k, scaled_entry(a, rows, columns, row, k)); });
    executor_.each_entry(a, {0, csr.entries()}, scale);
    return values;
  }

  void scale_in_place(DeviceCsr<T>& csr, ScaleFactors<T> rows, ScaleFactors<T> columns) override {
    T* to = csr.values.data();
    const CsrView<T> a = csr.view();
    const auto scale = DSPMV_STEP((a, rows, columns, to), (Count row, Count k),
                                  { to[k] = static_cast<T>(scaled_entry(a, rows, columns, row, k)); });
    executor_.each_entry(a, {0, csr.entries()}, scale);
  }

  Buffer<T> scaled_magnitudes(const DeviceCsr<T>& csr, ScaleFactors<T> rows, ScaleFactors<T> columns) override {
    Buffer<T> values(device(), csr.entries());
    T* to = values.data();
    const CsrView<T> a = csr.view();
    const auto scale = DSPMV_STEP((a, rows, columns, to), (Count row, Count k),
                                  { to[k] = static_cast<T>(magnitude(scaled_entry(a, rows, columns, row, k))); });
    executor_.each_entry(a, {0, csr.entries()}, scale);
    return values;
  }

  void measure(Block<const T> b, const T* scales, double* workspace) override {
    const int width = b.width;
    Fold fold = fold_of(b.rows);
    double* sums = fold.sums == 1 ? workspace : workspace + width;
    const auto add_up = DSPMV_STEP((b, scales, fold, sums), (Count i), {
      const Count first = first_in_fold(fold, i);
      for (int j = 0; j < b.width; ++j) {
        double sum = 0;
        for (Count row = first; row < end_in_fold(fold, first); row += fold.stride) {
          sum += magnitude(static_cast<Wide<T>>(scales[row])) *
                 magnitude(static_cast<Wide<T>>(b.data[(row * b.width) + j]));
        }
        sums[(i * b.width) + j] = sum;
      }
    });
    executor_.each_apart(fold.sums, add_up);
    while (fold.sums > 1) {
      const double* terms = sums;
      fold = fold_of(fold.sums);
      sums = fold.sums == 1 ? workspace : sums + (fold.terms * width);
      const auto add_again = DSPMV_STEP((terms, width, fold, sums), (Count i), {
        const Count first = first_in_fold(fold, i / width);
        double sum = 0;
        for (Count row = first; row < end_in_fold(fold, first); row += fold.stride) {
          sum += terms[(row * width) + (i % width)];
        }
        sums[i] = sum;
      });
      executor_.each_apart(fold.sums * width, add_again);
    }
  }

  void enter(Block<const T> b, const T* scales, const double* norms, Single<T>* scaled) override {
    auto* to = reinterpret_cast<float*>(scaled);
    const auto scale = DSPMV_STEP((b, scales, norms, to), (Count row), {
      for (Count j = 0; j < b.width; ++j) {
        const Count i = (row * b.width) + j;
        const Wide<T> element = product_of(static_cast<Wide<T>>(scales[row]), static_cast<Wide<T>>(b.data[i]));
        store_single(to, i, element / unit_for(norms[j]));
      }
    });
    executor_.each_apart(b.rows, scale);
  }

  void leave(const Single<T>* scaled, const T* scales, const double* norms, Block<const T> b, Block<T> y,
             Epilogue<T> epilogue) override {
    const auto* from = reinterpret_cast<const float*>(scaled);
    const auto unscale = DSPMV_STEP((from, scales, norms, b, y, epilogue), (Count row), {
      const double scale = magnitude(static_cast<Wide<T>>(scales[row]));
      for (Count j = 0; j < y.width; ++j) {
        const Count i = (row * y.width) + j;
        T element = product_of(epilogue.alpha, static_cast<T>((scale * unit_for(norms[j])) * load_single<T>(from, i)));
        if (!is_zero(epilogue.beta)) element += product_of(epilogue.beta, y.data[i]);
        if (!is_zero(epilogue.gamma)) element += product_of(epilogue.gamma, b.data[i]);
        y.data[i] = element;
      }
    });
    executor_.each_apart(y.rows, unscale);
  }

 private:
  static Fold fold_of(Count terms) {
    const Count stride = terms > Count{fold_terms} * fold_terms ? fold_terms : 1;
    return {terms, std::max<Count>(1, ceil_div(terms, stride * fold_terms) * stride), stride};
  }

  [[nodiscard]] Device& device() const { return executor_.device(); }

  Executor executor_;
};

}  // namespace dspmv
