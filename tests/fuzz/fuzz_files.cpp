// A libFuzzer target for the parsers of files; scripts/fuzz runs it. Any input must be refused as bad, or give the
// same valid entries however it is shared out. The HDF5 library's own parsing is not ours to test.

#include <bit>
#include <cmath>
#include <cstdlib>

#include <sys/mman.h>
#include <unistd.h>

#include "core/text.hpp"
#include "io/hdf5/binsparse.hpp"
#include "io/prepare.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "io/text/quick_scan.hpp"

namespace dspmv {
namespace {

void insist(bool holds) {
  if (!holds) std::abort();
}

bool same_bits(double a, double b) {
  return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
}

template <WideScalar V>
std::vector<Entry<V>> read_in_shares(const MatrixSource& source, Count shares) {
  std::vector<Entry<V>> entries;
  Tally tally;
  for (Count share = 0; share < shares; ++share) {
    tally = tally + source.read_entries<V>({share, shares}, [&](std::span<const Entry<V>> batch) {
      entries.insert(entries.end(), batch.begin(), batch.end());
    });
  }
  source.check(tally);
  return entries;
}

template <WideScalar V>
void read_source(const MatrixSource& source) {
  const std::vector<Entry<V>> entries = read_in_shares<V>(source, 1);
  for (const Entry<V>& entry : entries) {
    insist(Range{0, source.shape().rows}.contains(entry.row) && Range{0, source.shape().cols}.contains(entry.col));
    insist(!std::isnan(real_part(entry.value)) &&
           !std::isnan(imaginary_part(entry.value)));  // repeats may add up to infinity, which loading refuses
  }
  if (source.description().is_stream) return;
  insist(!error_of([&] {
    insist(std::ranges::equal(entries, read_in_shares<V>(source, 3), [](const Entry<V>& a, const Entry<V>& b) {
      return a.row == b.row && a.col == b.col && same_bits(real_part(a.value), real_part(b.value)) &&
             same_bits(imaginary_part(a.value), imaginary_part(b.value));
    }));
  }));
}

void read_file(const std::string& path, Role role) {
  const std::unique_ptr<MatrixSource> source = open_matrix(Comm::self(), path, 1, role);
  if (source->estimate_entries() > 1e6) return;  // compression can back that many, and a job would check its memory
  with_wide_scalar(field_of_values(Comm::self(), *source), [&]<WideScalar V> { read_source<V>(*source); });
}

/// What the fast path accepts, the careful one must read the same.
void read_number(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  const std::string padded = std::string(line) + std::string(1 + LineReader::padding, '\n');
  QuickScan scan(std::string_view(padded).substr(0, line.size() + 1));
  if (double value = 0; scan.value(value) && scan.end_of_line()) {
    insist(same_bits(value, parse_real(Words(line).next()).value_or(NAN)));
  }
  scan = QuickScan(std::string_view(padded).substr(0, line.size() + 1));
  if (Complex<double> value = 0; scan.value(value) && scan.end_of_line()) {
    Words words(line);
    for (const double part : {value.re, value.im}) insist(same_bits(part, parse_real(words.next()).value_or(NAN)));
  }
}

void expect_at_worst_refusal(const std::function<void()>& work) {
  const std::optional<Error> error = error_of(work);
  if (!error || error->status() == Status::bad_input) return;
  fmt::print(stderr, "not refused as bad input: {}\n", error->what());
  std::abort();
}

}  // namespace
}  // namespace dspmv

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  dspmv::prepare_io_libraries();
  static const dspmv::MpiRuntime mpi(*argc, *argv);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace dspmv;
  const std::string text(data, size);
  if (text.find("\x89HDF") != std::string::npos) return -1;
  static const int file = memfd_create("input", 0);
  insist(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == std::ssize(text));
  for (const Role role : {Role::matrix, Role::vector}) {
    expect_at_worst_refusal([&] { read_file(fmt::format("/proc/self/fd/{}", file), role); });
  }
  expect_at_worst_refusal([&] { binsparse::parse_descriptor(text, "input"); });
  read_number(text);
  return 0;
}
// NOLINTEND(readability-identifier-naming)
