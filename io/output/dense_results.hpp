#pragma once

#include <string>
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
    std::vector<double> stretch;
  };

  std::vector<Table> tables;  ///< Of at least one column. A format that has room for one array takes the first.
  std::vector<List> lists{};
};

}  // namespace dspmv
