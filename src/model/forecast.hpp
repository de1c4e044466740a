#pragma once

// A model of one product on H100s, and of the memory of a solve. docs/scaling.md gives its figures, and says which of
// them are measured.

#include "model/halo_counter.hpp"

namespace dspmv {

/// What the sliced layout makes of an average entry.
struct EntryCost {
  double bytes = 0;
  double steps = 0;    ///< Of a warp.
  double sectors = 0;  ///< Of x, that the rows around it have not fetched already.

  EntryCost operator+(const EntryCost& other) const {
    return {bytes + other.bytes, steps + other.steps, sectors + other.sectors};
  }
};

/// Lays out some evenly spaced blocks of rows as they stream past.
template <Scalar T>
class FormatSample {
 public:
  /// Each rank will see its share of about these `entries`.
  FormatSample(const Comm& comm, Count entries);

  void add(const GlobalCsr<Wide<T>>& rows);

  /// Collective.
  [[nodiscard]] EntryCost mean() const;

 private:
  Comm comm_;
  Count stride_;
  Count unseen_;  ///< Entries that no sample stands for yet.
  Count last_size_ = 0;
  Count marks_ = 0;
  EntryCost sum_;
};

struct Forecast {
  Count device_bytes = 0;        ///< While the CSR is split, while the sliced layout is built, or in a product.
  Count least_device_bytes = 0;  ///< With CSR alone, which a GPU falls back on.
  Count host_bytes = 0;          ///< Of the rank, while it loads.
  double kernel_seconds = 0;
  double link_seconds = 0;
  double seconds = 0;  ///< The two overlap in part.
};

/// For one part of `gpus`. `slot` is as in the HaloPlan.
template <Scalar T>
Forecast forecast(const PartCounts& part, const EntryCost& cost, int gpus, Count slot);

/// The most that a GPU holds while `solve` runs with multigrid, for one right-hand side.
struct SolveForecast {
  Count cg_bytes = 0;     ///< Or with BiCGStab.
  Count gmres_bytes = 0;  ///< At the default length of a cycle.
};

template <Scalar T>
SolveForecast forecast_solve(const PartCounts& part);

}  // namespace dspmv
