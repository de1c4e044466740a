#include "library/operator_state.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

TEST_CASE("A plan does not keep the values of its factors alive", "[library]") {
  constexpr Count rows = 100;
  const Session session(MPI_COMM_SELF, {context().backend});
  const Device& device = *library::Access::state_of(session)->context().device;
  std::vector<Index> starts(rows + 1);
  std::vector<Index> columns(rows * rows);
  for (Count row = 0; row <= rows; ++row) starts[row] = row * rows;
  for (Count k = 0; k < rows * rows; ++k) columns[k] = k % rows;
  const auto all_equal_to = [&](double value) {
    return SparseMatrix<double>(session, rows, starts, columns, std::vector(columns.size(), value));
  };

  std::optional a = all_equal_to(1);
  const ProductPlan plan(*a, *a);
  const Count with_factor = device.room();
  a.reset();
  const Count plan_alone = device.room();
  CHECK(plan_alone - with_factor == rows * rows * size_of<double>);

  CHECK(plan.multiply(all_equal_to(2), all_equal_to(3)).local_csr().values == std::vector(columns.size(), 6.0 * rows));
  CHECK(device.room() == plan_alone);
}

}  // namespace dspmv::test
