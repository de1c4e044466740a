#pragma once

#include "jobs/checks/serial_check.hpp"
#include "verify/reference_operator.hpp"

namespace dspmv {

/// Rank 0's own reading of a solver's matrix. Given ample room, its spare threads begin with it at once, and so read
/// while the GPU starts and works.
template <Scalar T>
class SolverReference {
 public:
  /// Collective. `source` is the job's first matrix in this `orientation`. The exponent need not be known yet.
  /// `field` is that of the matrix alone.
  SolverReference(const Run& run, const MatrixSource& source, Orientation orientation,
                  const Preprocessing& preprocessing, Sides sides, Field field = scalar_field<T>)
      : run_(run),
        shape_(source.shape()),
        orientation_(orientation),
        preprocessing_(preprocessing),
        sides_(sides),
        field_(field) {
    if (run.options.verify == Verify::off) return;
    const auto entry_bytes = static_cast<double>(source.by_rows() == nullptr ? held_entry_bytes_in(field) : 0);
    const double held = entry_bytes * source.description().entries;
    if (!has_ample_room(run, ReferenceOperator<T>::bytes_for(shape_, 0) + held)) return;
    holds_rows_ = true;
    on_root(run.comm(), [&] { begin(); });
  }

  /// On rank 0.
  [[nodiscard]] const ReferenceOperator<T>& divided_by(int exponent) {
    if (!reading_) begin();
    reading_->finish();
    reference_->set_exponent(exponent);
    return *reference_;
  }

  /// For a check that goes another way.
  void discard() {
    reading_.reset();
    reference_.reset();
    source_.reset();
  }

 private:
  void begin() {
    source_ = reopen(run_, run_.options.matrices.front(), orientation_, shape_);
    reading_ = std::make_unique<Background>([this] {
      if (holds_rows_) source_ = with_row_access_in(field_, std::move(source_));
      reference_ = std::make_unique<ReferenceOperator<T>>(CheckedMatrix(*source_, field_), preprocessing_, sides_);
    });
  }

  const Run& run_;
  Shape shape_;
  Orientation orientation_;
  Preprocessing preprocessing_;
  Sides sides_;
  Field field_;
  bool holds_rows_ = false;
  std::unique_ptr<MatrixSource> source_;
  std::unique_ptr<ReferenceOperator<T>> reference_;
  std::unique_ptr<Background> reading_;
};

}  // namespace dspmv
