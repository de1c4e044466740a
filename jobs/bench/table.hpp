#pragma once

#include <string>
#include <vector>

#include "jobs/runtime/run.hpp"

namespace dspmv {

/// A benchmark's results, in the summary and in the report. Each row is printed as soon as it is known.
class BenchTable {
 public:
  struct Column {
    std::string heading;
    int width;
  };

  /// Prints the method and the headings. The columns follow that of the matrices' names.
  BenchTable(const Run& run, const std::vector<std::string>& names, std::string_view method,
             std::vector<Column> columns);

  /// Of the rows that follow.
  void begin_group(std::string_view name) { group_ = name; }

  /// `row` has the key "matrix".
  void add(Json row, const std::vector<std::string>& cells);

  /// Of the ratios that the group's rows have under `key`. The first group's figures are also the whole run's.
  void summarize(const std::string& key, std::string_view baseline) const;

 private:
  void print(const std::string& name, const std::vector<std::string>& cells) const;

  const Run& run_;
  std::size_t name_width_;
  std::vector<Column> columns_;
  std::string group_;
};

/// A dash for null.
std::string cell(const Json& number, int decimals);

}  // namespace dspmv
