#include "verify/column_survey.hpp"

#include "verify/by_columns.hpp"
#include "verify/degrees.hpp"

namespace dspmv {
namespace {

template <Scalar T>
ColumnSurvey<Wide<T>> survey_plain(CheckedMatrix matrix, const Preprocessing& preprocessing) {
  using V = Wide<T>;
  std::vector<ColumnSums<V>> columns = large_vector<ColumnSums<V>>(matrix.shape().cols);
  ColumnSums<V>* all = columns.data();
  const auto add = [&](const Task& task, Index first_row, GlobalCsr<V>& block) {
    keep_used_entries<T>(preprocessing, first_row, block);
    const auto add_entry = [all, is_centered = preprocessing.is_centered](Index /*row*/, Index j, V value) {
      is_centered ? all[j].add_difference(value) : all[j].add(value);
    };
    visit_by_columns(task, block, add_entry, [all](Index j) { prefetch(all + j); });
  };
  matrix.scan_as<V>(add, column_stripes);
  return {std::move(columns), {}};
}

/// A degree is the sum of a row, which equals that of its column to rounding only.
template <Scalar T>
ColumnSurvey<Wide<T>> survey_symmetric(CheckedMatrix matrix, const Preprocessing& preprocessing) {
  using V = Wide<T>;
  struct Line {
    Extended sum = 0;
    Count terms = 0;
  };
  const Index size = matrix.shape().rows;
  const bool is_mirrored = preprocessing.is_mirrored();
  std::vector<Line> rows = large_vector<Line>(size);
  std::vector<Line> mirrored = large_vector<Line>(is_mirrored ? size : 0);
  const auto add = [&](const Task& task, Index first_row, GlobalCsr<V>& block) {
    keep_used_entries<T>(preprocessing, first_row, block);
    const auto add_to = [&](Line& line, Index i, Index j, V value) {
      line = {line.sum + weight_of(preprocessing.share_of(i, j, value)), line.terms + 1};
    };
    for_each_entry(first_row, block,
                   [&](const Entry<V>& entry) { add_to(rows[entry.row], entry.row, entry.col, entry.value); });
    if (!is_mirrored) return;
    const auto add_image = [&](Index row, Index j, V value) {
      if (first_row + row != j) add_to(mirrored[j], first_row + row, j, value);
    };
    visit_by_columns(task, block, add_image, [&](Index j) { prefetch(&mirrored[j]); });
  };
  matrix.scan_as<V>(add, is_mirrored ? column_stripes : 0);

  ColumnSurvey<V> survey{large_vector<ColumnSums<V>>(size),
                         large_vector<Extended>(preprocessing.is_graph() ? size : 0)};
  for (Index i = 0; i < size; ++i) {
    const Line image = is_mirrored ? mirrored[i] : Line();
    survey.columns[i].terms = rows[i].terms + image.terms;
    if (preprocessing.is_graph()) survey.degrees[i] = rows[i].sum + image.sum;
  }
  if constexpr (is_complex<T>) {
    if (preprocessing.is_graph() && preprocessing.is_averaged()) {
      survey.degrees = degrees_of_average<T>(*matrix.source, RowSelection::all(size));
    }
  }
  return survey;
}

}  // namespace

template <Scalar T>
ColumnSurvey<Wide<T>> survey_columns(CheckedMatrix matrix, const Preprocessing& preprocessing) {
  return preprocessing.transforms == Transforms() ? survey_plain<T>(matrix, preprocessing)
                                                  : survey_symmetric<T>(matrix, preprocessing);
}

DSPMV_INSTANTIATE(survey_columns);

}  // namespace dspmv
