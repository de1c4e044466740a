#include <cmath>

#include "core/host_memory.hpp"
#include "core/numbering.hpp"
#include "core/text.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/support.hpp"

namespace dspmv::test {

TEST_CASE("numbers are read as people write them, and nothing else is", "[host]") {
  CHECK(parse_real("+2.") == 2.0);
  CHECK(parse_real("-.25d1") == -2.5);
  CHECK(parse_real("1.5D+01") == 15.0);
  CHECK(parse_real("1e-400") == 0.0);
  CHECK(parse_real("-1e400") == -INFINITY);
  CHECK(parse_integer("+010") == 10);
  for (const char* text : {"", "+", "+-1", "1,5", "1.5x", "0x10", "1 "}) {
    CHECK_FALSE(parse_real(text));
    CHECK_FALSE(parse_integer(text));
  }
  CHECK_FALSE(parse_integer("9223372036854775808"));
}

TEST_CASE("sizes are read as SLURM writes them", "[host]") {
  CHECK(parse_size("4096") == 4096);
  CHECK(parse_size("64M") == 64 << 20);
  for (const char* text : {"1.5G", "1.5g", "1.5GB", "1.5GiB", "1536m", "1610612736B"}) {
    CHECK(parse_size(text) == 3 << 29);
  }
  for (const char* text : {"", "M", "0", "-1G", "1,5G", "1X", "1GG", "1GIB!", "1iB", "1e3", "9999999999T"}) {
    CHECK_FALSE(parse_size(text));
  }
}

TEST_CASE("a numbering is the same whether its values are dense or scattered", "[host]") {
  const Index step = GENERATE(Index{1}, Index{1} << 40U);
  const Numbering numbering(std::vector{7 * step, 4 * step, 7 * step, 5 * step, 4 * step});
  CHECK(numbering.members() == std::vector{4 * step, 5 * step, 7 * step});
  CHECK(numbering.number_of(7 * step) == 2);
  for (const Index other : {3, 6, 8}) CHECK(numbering.number_of(other * step) == Numbering::absent);
}

TEST_CASE("text for people", "[host]") {
  CHECK(with_commas(999) == "999");
  CHECK(with_commas(-123456) == "-123,456");
  CHECK(with_commas(5'000'000'000) == "5,000,000,000");
  CHECK(byte_size(1.5e9) == "1.50 GB");
  CHECK(excerpt("a\x1b[2J") == R"('a\x1b[2J')");
}

TEST_CASE("assembly sorts rows, keeps zeros and merges repeats in their stored order", "[host]") {
  const std::vector<Entry<double>> entries{{7, 2, 1e17}, {5, 1, 0}, {7, 0, 4}, {7, 2, -1e17}, {7, 2, 1}};
  CHECK(assemble<double>(entries, {5, 8}, 3, Repeats::sum) == GlobalCsr<double>{3, {0, 1, 1, 3}, {1, 0, 2}, {0, 4, 1}});
  CHECK(assemble<double>(entries, {5, 8}, 3, Repeats::keep_first).values == std::vector<double>{0, 4, 1e17});
}

TEST_CASE("a row of any length and span is sorted, and keeps the first of its repeats", "[serial]") {
  const Count length = GENERATE(3, 100, 3000);
  const Index gap = GENERATE(Index{1}, 200, 300, Index{1} << 40U);
  const bool has_repeat = GENERATE(false, true);
  GlobalCsr<double> expected{(length + 9) * gap, {0, length}};
  for (Count k = 0; k < length; ++k) {
    expected.columns.push_back((k + 9) * gap);
    expected.values.push_back(static_cast<double>(k));
  }
  std::vector<Entry<double>> entries;
  for (Count k = length; k > 0; --k) {
    entries.push_back({0, expected.columns[k * 7 % length], expected.values[k * 7 % length]});
  }
  if (has_repeat) entries.push_back({0, expected.columns[1], -1});
  CHECK(assemble<double>(entries, {0, 1}, expected.cols, Repeats::keep_first) == expected);
}

TEST_CASE("an error on one rank is thrown on all of them", "[host]") {
  const int culprit = GENERATE(range(0, world().size()));
  const auto fail_with = [&](const auto& error) {
    return [&] {
      collectively(world(), [&] {
        if (world().rank() == culprit) std::rethrow_exception(std::make_exception_ptr(error));
      });
    };
  };
  CHECK(refusal(fail_with(bad_input("bad {}", 7))) == "bad 7");
  CHECK_THAT(refusal(fail_with(std::bad_alloc()), Status::failed), has("out of host memory"));
  const std::string blame = world().size() > 1 ? fmt::format("rank {}: ", culprit) : "";
  CHECK(refusal(fail_with(Blame::this_rank("no room")), Status::failed) == blame + "no room");
}

TEST_CASE("an exchange delivers in rank order", "[host]") {
  // Rank r sends r + p copies of its number to rank p.
  const Comm comm = world();
  std::vector<Count> counts;
  std::vector<int> expected;
  for (int peer = 0; peer < comm.size(); ++peer) {
    counts.push_back(comm.rank() + peer);
    expected.insert(expected.end(), comm.rank() + peer, peer);
  }
  const Received<int> received = comm.exchange<int>(std::vector(expected.size(), comm.rank()), counts);
  CHECK(received.items == expected);
  CHECK(received.counts == counts);
}

TEST_CASE("the host's memory is known", "[host]") {
  CHECK(host_peak_bytes() > 1'000'000);
  CHECK(host_memory_bytes() > host_peak_bytes());
}

}  // namespace dspmv::test
