#include "io/hdf5/annotations.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "io/hdf5/packing.hpp"
#include "io/sources/names.hpp"

namespace dspmv::hdf5 {
namespace {

/// Words of the names under which numbers are scaled, masked, coded or rearranged. Octave and JLD go by columns.
constexpr std::string_view encoding_words =
    " scale scales scaled scaling rescale scalefactor factor gain slope intercept offset bscale bzero zeropoint "
    "multiplier multiply multiplied divisor divide divided denominator conversion calibration quantization quantized "
    "mask masked missing missingvalue fill fillvalue nodata nodatavalue invalid sentinel badvalue validrange validmin "
    "validmax categories imag imaginary transpose transposed symmetric symmetry triangle triangular uplo columnmajor "
    "colmajor rowmajor fortranorder isfortran fcontiguous octave julia ";

/// Words of those that only describe: HDF5's, netCDF's and PyTables' own, and what people note about their data.
constexpr std::string_view describing_words =
    " dimension list reference netcdf dimid coordinates extdim chunk sizes least significant digit digits actual "
    "range signal axis timestepping dspmv title name label description comment units "
    "version revision major minor format file schema id index length size shape dims dim ndim rank rows cols columns "
    "nrows ncols nnz nx ny nz random seed run trial step steps iteration iterations epoch year month day date time "
    "timestamp created creation modified start end total duration dt dx dy dz grid spacing sample sampling rate "
    "frequency temperature pressure tol tolerance residual converged checksum ";

/// As in n_samples, where what is counted may be anything.
constexpr std::string_view counting_words = " n num number count ";

/// Words of the attributes whose text may say how the numbers are arranged, and of texts that say other than by rows.
constexpr std::string_view arrangement_words = " order ordering layout storage format structure type kind encoding ";
constexpr std::string_view rearranging_words =
    " fortran col column columns colmajor columnmajor transposed symmetric hermitian skew lower upper triangle "
    "triangular packed band banded diagonal sparse coo csr csc triplet triplets complex interleaved ";

/// Whether its name or its text says that the numbers mean something else.
bool states_an_encoding(const std::string& name, const std::optional<std::string>& text) {
  if (mentions(name, encoding_words)) return true;
  if (!text || !mentions(name, arrangement_words)) return false;
  if (mentions(*text, rearranging_words) || lower_case(*text) == "f") return true;
  return is_among(lower_case(name), " order layout ") && !mentions(*text, " c row rows rowmajor dense full ");
}

/// Whether it holds numbers, also as text, under a name that is not known to be a description.
bool is_unknown_number(const Node& owner, const std::string& name, const std::optional<std::string>& text) {
  if (text && !parse_real(*text)) return false;
  const std::vector<std::string> words = words_of(name);
  if (words.empty()) return true;
  if (words.front() == "step") {  // of a run if it is whole, and else of a quantizer
    return !owner.has_numeric_attribute(name.c_str()) || !owner.numeric_attribute(name.c_str())->holds_integers();
  }
  if (name.starts_with("_Quantize")) return false;  // netCDF's rounding, which needs no undoing
  if (mentions(name, counting_words)) return mentions(name, " per ");
  return !std::ranges::all_of(words, [](const std::string& word) { return is_among(word, describing_words); });
}

/// Groups often hold the parameters of a whole run, so an unknown number counts only above data that `may_be_packed`.
std::optional<std::string> sign_on(const Node& group, bool may_be_packed) {
  for (const auto& [name, text] : group.attributes()) {
    if (states_an_encoding(name, text) || (may_be_packed && is_unknown_number(group, name, text))) {
      return fmt::format("{} has the attribute {}", group.name(), printable(name));
    }
  }
  return std::nullopt;
}

std::optional<std::string> sign_beside(const Node& dataset) {
  for (const Node& node : dataset.parent().children()) {
    if (node.path() == dataset.path() || node.is_dimension_scale()) continue;
    if (node.is_group()) {
      if (auto sign = sign_on(node, false)) return sign;
    } else if (mentions(std::filesystem::path(node.path()).filename().string(), encoding_words)) {
      return fmt::format("{} lies beside it", printable(node.path()));
    } else if ((dataset.has_attribute("DIMENSION_LIST") || dataset.is_dimension_scale()) &&
               node.dimensions().size() > 2) {
      return fmt::format("it may only hold coordinates for {}", printable(node.path()));
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> unknown_attribute(const Node& dataset) {
  for (const auto& [name, text] : dataset.attributes()) {
    if (is_applied(dataset, name) || name.starts_with("MATLAB_")) continue;
    if (name == "transposed" && dataset.parent().has_attribute("pandas_type")) continue;  // back to the frame's order
    if (states_an_encoding(name, text) || is_unknown_number(dataset, name, text)) return printable(name);
  }
  return std::nullopt;
}

void refuse_paired_parts(const Node& dataset) {
  for (const auto& [name, text] : dataset.attributes()) {
    if (name != "complex" && name != "__complex__") continue;
    const bool is_false = dataset.has_numeric_attribute(name.c_str())
                              ? dataset.numeric_attribute(name.c_str())->at<double>(0) == 0
                              : is_among(lower_case(text.value_or("")), " 0 false no ");
    if (is_false || dataset.grid().field == Field::complex) continue;
    throw bad_input(
        "{}: its attribute {} says that it holds real and imaginary parts side by side, a layout that dspmv does not "
        "read; save it with a complex type, as h5py does for x[..., 0] + 1j * x[..., 1]",
        dataset.name(), name);
  }
}

std::optional<std::string> sign_of_an_encoding(const Node& dataset) {
  if (dataset.has_attribute("MATLAB_class")) return std::nullopt;  // whose variables stand alone
  if (const auto name = unknown_attribute(dataset)) return fmt::format("it has the attribute {}", *name);
  const Storage storage = dataset.storage();
  if (storage.holds_categories) return "its numbers are the codes of an enumeration";
  for (Node node = dataset; node.path() != "/";) {
    node = node.parent();
    // It is nearly always integers that are packed, and netCDF says on the variable itself how.
    const bool may_be_packed = storage.holds_integers && !node.at("/").has_attribute("_NCProperties");
    if (auto sign = sign_on(node, may_be_packed)) return sign;
  }
  return sign_beside(dataset);
}

}  // namespace dspmv::hdf5
