#include "io/output/checkpoint_format_1.hpp"
#include "solvers/fields.hpp"
#include "solvers/progress.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {
namespace {

struct SampleState {
  int steps = 0;
  std::optional<double> tolerance = 0.5;
  std::vector<double> values{};
  Random random{0};
  History history{};
  std::complex<double> shift = 0;

  void list_fields(auto& visit) {
    visit("steps", steps, "tolerance", tolerance, "values", values, "random", random, "history", history, "shift",
          shift);
  }
};

}  // namespace

TEST_CASE("a state comes back from its named fields", "[serial]") {
  SampleState state{7, std::nullopt, {1, INFINITY}, Random(3)};
  state.history.add({Activity::power, 16, 0, 0.25});
  state.history.add({Activity::lsqr, 32, 1, 0.125});
  state.shift = {1, -2};
  const FieldValues fields = Fields::pack(state);
  CHECK(fields.at("shift") == std::vector<double>{1, -2});
  CHECK(fields.at("history.iterations") == std::vector<double>{16, 32});

  SampleState copy;
  CHECK(!Fields::unpack(fields, copy));
  CHECK(Fields::pack(copy) == fields);
  CHECK(!copy.tolerance);
  CHECK(copy.history.points().back().activity == Activity::lsqr);
  CHECK(copy.random.bits() == state.random.bits());
}

TEST_CASE("a field that was not saved keeps its value, and one that does not fit is named", "[serial]") {
  SampleState state;
  CHECK(!Fields::unpack({{"steps", {4}}}, state));
  CHECK(state.steps == 4);
  CHECK(state.tolerance == 0.5);
  CHECK(Fields::unpack({{"sweeps", {4}}}, state) == "sweeps");
  CHECK(Fields::unpack({{"steps", {4, 5}}}, state) == "steps");
  CHECK_THAT(refusal([&] { Fields::unpack({{"random", {4}}}, state); }), has("'random' is cut short"));
}

TEST_CASE("format 1 has its last fields or lacks them, and has no other length", "[serial]") {
  const CheckpointHeader header{{{"job", "lsqr"}}};
  for (std::size_t size = 0; size < 50; ++size) {
    CHECK(name_format_1_fields(header, std::vector<double>(size)).has_value() == (size == 24 || size == 39));
  }
}

}  // namespace dspmv::test
