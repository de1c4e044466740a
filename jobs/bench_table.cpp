#include "jobs/bench_table.hpp"

#include <cmath>

namespace dspmv {

BenchTable::BenchTable(const Run& run, const std::vector<std::string>& names, std::string_view method,
                       std::vector<Column> columns)
    : run_(run),
      name_width_(std::max<std::size_t>(10, std::ranges::max(names, {}, &std::string::size).size())),
      columns_(std::move(columns)) {
  if (run.context.backend != Backend::cuda) run.note("cuSPARSE needs a GPU, so there is nothing to compare with");
  run.say_devices();
  run.say("method", method);
  std::vector<std::string> headings(columns_.size());
  std::ranges::transform(columns_, headings.begin(), &Column::heading);
  print("matrix", headings);
}

void BenchTable::add(const Json& row, const std::vector<std::string>& cells) {
  print(row["matrix"], cells);
  run_.report["result"]["matrices"].push_back(row);
  if (!row["ratio"].is_null()) ratios_.push_back(row["ratio"]);
}

void BenchTable::summarize() const {
  if (ratios_.empty()) return;
  double logarithms = 0;
  for (const double ratio : ratios_) logarithms += std::log(ratio);
  const double mean = std::exp(logarithms / static_cast<double>(ratios_.size()));
  const double worst = std::ranges::min(ratios_);
  run_.report["result"]["mean_ratio"] = mean;
  run_.report["result"]["worst_ratio"] = worst;
  run_.say("ratio", fmt::format("{:.2f}x cuSPARSE's best in the geometric mean, {:.2f}x at worst", mean, worst));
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
