#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/host_columns.hpp"

namespace dspmv {

/// Named results for one file. The ranks hold consecutive stretches of the rows of each.
template <Scalar T>
struct DenseResults {
  struct Table {
    std::string name;
    const HostColumns<T>* stretch;
  };
  struct List {
    std::string name;
    std::variant<std::vector<double>, std::vector<Complex<double>>> stretch;  ///< Of one type on all ranks.
  };

  std::vector<Table> tables;  ///< Of at least one column. A format that has room for one array takes the first.
  std::vector<List> lists{};
};

/// This rank's stretch of each column of one array, as the writers take it.
template <Scalar T>
struct ArrayStretch {
  explicit ArrayStretch(std::span<const T> list) : columns{list}, is_list(true) {}
  explicit ArrayStretch(const HostColumns<T>& table) : columns(table.begin(), table.end()) {}

  [[nodiscard]] Count rows() const { return std::ssize(columns.front()); }
  [[nodiscard]] Count cols() const { return std::ssize(columns); }

  std::vector<std::span<const T>> columns;
  bool is_list = false;  ///< It has one dimension, unlike a table of one column.
};

}  // namespace dspmv
