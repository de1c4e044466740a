#include "jobs/bench/table.hpp"

#include <cmath>

namespace dspmv {

BenchTable::BenchTable(const Run& run, const std::vector<std::string>& names, std::string_view method,
                       std::vector<Column> columns)
    : run_(run),
      name_width_(std::max<std::size_t>(10, std::ranges::max(names, {}, &std::string::size).size())),
      columns_(std::move(columns)) {
  run.say_devices();
  run.say("method", method);
  std::vector<std::string> headings(columns_.size());
  std::ranges::transform(columns_, headings.begin(), &Column::heading);
  print("matrix", headings);
}

void BenchTable::add(Json row, const std::vector<std::string>& cells) {
  print(row["matrix"], cells);
  if (!group_.empty()) row["group"] = group_;
  run_.report["result"]["matrices"].push_back(std::move(row));
}

void BenchTable::summarize(const std::string& key, std::string_view baseline) const {
  Json& result = run_.report["result"];
  std::vector<double> ratios;
  for (const Json& row : result["matrices"]) {
    if (row.value("group", "") == group_ && !row[key].is_null()) ratios.push_back(row[key]);
  }
  if (ratios.empty()) return;
  double logarithms = 0;
  for (const double ratio : ratios) logarithms += std::log(ratio);
  const double mean = std::exp(logarithms / static_cast<double>(ratios.size()));
  const double worst = std::ranges::min(ratios);
  const Json figures{{"mean_" + key, mean}, {"worst_" + key, worst}};
  if (!result.contains("mean_" + key)) result.update(figures);
  if (!group_.empty()) result["groups"][group_].update(figures);
  run_.say(group_.empty() ? "ratio" : group_,
           fmt::format("{:.2f}x {} in the geometric mean, {:.2f}x at worst", mean, baseline, worst));
}

void BenchTable::print(const std::string& name, const std::vector<std::string>& cells) const {
  std::string line = fmt::format("{:<{}}", name, name_width_);
  for (std::size_t i = 0; i < cells.size(); ++i) line += fmt::format(" {:>{}}", cells[i], columns_[i].width);
  run_.print(line);
}

std::string cell(const Json& number, int decimals) {
  return number.is_null() ? "-" : fmt::format("{:.{}f}", number.get<double>(), decimals);
}

}  // namespace dspmv
