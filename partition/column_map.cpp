#include "partition/column_map.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace dspmv {

ColumnMap::ColumnMap(Range owned, std::vector<Index> ghosts)
    : owned_(owned),
      ghosts_(std::move(ghosts)),
      ghosts_below_(std::ranges::lower_bound(ghosts_, owned.begin) - ghosts_.begin()) {
  const Count columns = owned.size() + std::ssize(ghosts_);
  if (columns <= most_local_indices) return;
  throw bad_input("one rank's rows use {} different columns, and the limit is {}; use more ranks", with_commas(columns),
                  with_commas(most_local_indices));
}

std::vector<LocalIndex> ColumnMap::ghost_table(Count longest) const {
  if (ghosts_.empty() || ghosts_.back() - ghosts_.front() >= longest) return {};
  std::vector<LocalIndex> table(ghosts_.back() - ghosts_.front() + 1);
  for (Count ghost = 0; ghost < std::ssize(ghosts_); ++ghost) {
    table[ghosts_[ghost] - ghosts_.front()] = static_cast<LocalIndex>(local_of_ghost(ghost));
  }
  return table;
}

}  // namespace dspmv
