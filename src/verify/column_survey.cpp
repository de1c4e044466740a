#include "verify/column_survey.hpp"

#include "verify/by_columns.hpp"

namespace dspmv {
namespace {

template <Scalar T>
ColumnSurvey survey_plain(const MatrixSource& source, const Preprocessing& preprocessing) {
  std::vector<ColumnSums> columns = large_vector<ColumnSums>(source.shape().cols);
  ColumnSums* all = columns.data();
  const auto add = [&](const Task& task, Index first_row, GlobalCsr& block) {
    keep_used_entries<T>(preprocessing, first_row, block);
    const auto add_entry = [all, is_centered = preprocessing.is_centered](Index /*row*/, Index j, double value) {
      is_centered ? all[j].add_difference(value) : all[j].add(value);
    };
    visit_by_columns(task, block, add_entry, [all](Index j) { prefetch(all + j); });
  };
  scan_unsorted(source, add, column_stripes);
  return {std::move(columns), {}};
}

/// A degree is the sum of a row, which equals that of its column to rounding only.
template <Scalar T>
ColumnSurvey survey_symmetric(const MatrixSource& source, const Preprocessing& preprocessing) {
  struct Line {
    Wide sum = 0;
    Count terms = 0;
  };
  const Index size = source.shape().rows;
  const bool is_mirrored = preprocessing.is_mirrored();
  std::vector<Line> rows = large_vector<Line>(size);
  std::vector<Line> mirrored = large_vector<Line>(is_mirrored ? size : 0);
  const auto add = [&](const Task& task, Index first_row, GlobalCsr& block) {
    keep_used_entries<T>(preprocessing, first_row, block);
    const auto add_to = [&](Line& line, Index i, Index j, double value) {
      line = {line.sum + (value * preprocessing.share(i, j)), line.terms + 1};
    };
    for_each_entry(first_row, block,
                   [&](const Entry& entry) { add_to(rows[entry.row], entry.row, entry.col, entry.value); });
    if (!is_mirrored) return;
    const auto add_image = [&](Index row, Index j, double value) {
      if (first_row + row != j) add_to(mirrored[j], first_row + row, j, value);
    };
    visit_by_columns(task, block, add_image, [&](Index j) { prefetch(&mirrored[j]); });
  };
  scan_unsorted(source, add, is_mirrored ? column_stripes : 0);

  ColumnSurvey survey{large_vector<ColumnSums>(size), large_vector<Wide>(preprocessing.is_graph() ? size : 0)};
  for (Index i = 0; i < size; ++i) {
    const Line image = is_mirrored ? mirrored[i] : Line();
    survey.columns[i].terms = rows[i].terms + image.terms;
    if (preprocessing.is_graph()) survey.degrees[i] = rows[i].sum + image.sum;
  }
  return survey;
}

}  // namespace

template <Scalar T>
ColumnSurvey survey_columns(const MatrixSource& source, const Preprocessing& preprocessing) {
  return preprocessing.transforms == Transforms() ? survey_plain<T>(source, preprocessing)
                                                  : survey_symmetric<T>(source, preprocessing);
}

DSPMV_INSTANTIATE(survey_columns);

}  // namespace dspmv
