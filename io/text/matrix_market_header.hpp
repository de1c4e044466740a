#pragma once

#include "core/comm.hpp"
#include "io/sources/bytes.hpp"
#include "io/sources/views.hpp"

namespace dspmv::matrix_market {

/// The banner, the comments and the size line.
struct Header {
  bool is_vector = false;  ///< The object 'vector', which is one column, and names none.
  bool is_array = false;
  bool is_pattern = false;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  Remarks remarks;
  Shape shape;
  Count records = 0;  ///< The lines of data that are promised.
  Range body;         ///< The bytes that hold them.

  /// A size such as 2e+06, which an index must show not to have been rounded.
  Tally::Abbreviation abbreviated_size;

  /// The bytes of one share of the body.
  [[nodiscard]] Range bytes_of(Share share) const { return share.of(body.size()).shifted(body.begin); }

  /// How a line gives a value, for messages.
  [[nodiscard]] std::string_view value_form() const { return field == Field::real ? "VALUE" : "REAL IMAGINARY"; }

  /// Fails unless that many were promised.
  void require_records(const std::string& name, Count found) const;
};

/// The two kinds of body. Neither mirrors a triangle.
std::unique_ptr<MatrixSource> coordinate_source(SharedBytes text, const Header& header);

/// Collective.
std::unique_ptr<MatrixSource> array_source(const Comm& comm, const SharedBytes& text, const Header& header, Role role);

}  // namespace dspmv::matrix_market
