#include "tests/support/support.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "device/cpu/backend.hpp"
#include "device/cuda/backend.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "io/sources/scan.hpp"

namespace dspmv::test {

namespace fs = std::filesystem;

Context context_with_room(Count capacity, Backend backend) {
  Context small{world(), backend,
                backend == Backend::cuda ? cuda::open_device(cuda::find_gpus().front(), capacity)
                                         : cpu::open_device(capacity, true)};
  small.transport = make_mpi_transport(small.comm, *small.device);
  return small;
}

Folder::Folder() : path_(fs::temp_directory_path() / "dspmv-test-XXXXXX") {
  on_root(world(), [&] {
    if (mkdtemp(path_.data()) == nullptr) throw failure("{}: {}", path_, system_message());
  });
  path_ = world().broadcast(path_);
}

Folder::~Folder() {
  world().barrier();
  std::error_code ignored;
  if (world().is_root()) fs::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, const std::string& content) const {
  world().barrier();
  on_root(world(), [&] { std::ofstream(*this / name, std::ios::binary) << content; });
  return *this / name;
}

std::string Folder::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(*this / name, std::ios::binary).rdbuf();
  return content.str();
}

std::vector<std::string> Folder::names() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(path_)) names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

std::string refusal(const std::function<void()>& work, Status status) {
  try {
    work();
  } catch (const SharedError& error) {
    if (error.status() == status) return error.what();
  }
  return {};
}

Dense dense(const GlobalCsr& a) {
  Dense rows(a.rows(), std::vector<double>(a.cols));
  for (const Entry& entry : entries_of(a)) rows[entry.row][entry.col] = entry.value;
  return rows;
}

GlobalCsr whole_matrix(Shape shape, Random& random, const std::function<Count(Index)>& length) {
  std::vector<Entry> entries;
  for (Index row = 0; row < shape.rows && shape.cols > 0; ++row) {
    for (Count k = length(row); k > 0; --k) {
      entries.push_back({row, random.below(shape.cols), static_cast<double>(random.below(9) - 4)});
    }
  }
  return assemble(entries, {0, shape.rows}, shape.cols, Repeats::keep_first);
}

GlobalCsr arbitrary_matrix(Random& random, Index largest) {
  const auto size = [&] { return random.below(random.below(3) == 0 ? 6 : largest); };
  const Index rows = size();
  const Shape shape{rows, random.below(2) == 0 ? rows : size()};
  const Count typical = 1 + random.below(20);
  const Count percent_empty = random.below(2) * random.below(100);
  return whole_matrix(shape, random, [&](Index /*row*/) -> Count {
    if (random.below(100) < percent_empty) return 0;
    return random.below(200) == 0 ? 2 * shape.cols : 1 + random.below(typical);
  });
}

std::vector<Entry> shuffled(std::vector<Entry> entries, Random& random) {
  for (Count i = 1; i < std::ssize(entries); ++i) std::swap(entries[i], entries[random.below(i + 1)]);
  return entries;
}

GlobalCsr shuffled(const GlobalCsr& a, Random& random) {
  std::vector<Entry> order(a.rows());
  for (Index row = 0; row < a.rows(); ++row) order[row].row = row;
  order = shuffled(order, random);
  std::vector<Entry> entries = entries_of(a);
  for (Entry& entry : entries) entry = {order[entry.row].row, order[entry.col].row, entry.value};
  return assemble(entries, {0, a.rows()}, a.cols, Repeats::sum);
}

std::vector<Entry> entries_of(const GlobalCsr& a) {
  std::vector<Entry> entries;
  for_each_entry(0, a, [&](const Entry& entry) { entries.push_back(entry); });
  return entries;
}

GlobalCsr transposed(const GlobalCsr& a) {
  std::vector<Entry> entries = entries_of(a);
  for (Entry& entry : entries) std::swap(entry.row, entry.col);
  return assemble(entries, {0, a.cols}, a.rows(), Repeats::sum);
}

Count products_in(const GlobalCsr& a, const GlobalCsr& b) {
  Count products = 0;
  for (const Index column : a.columns) products += b.starts[column + 1] - b.starts[column];
  return products;
}

void roughen(GlobalCsr& a, Random& random) {
  for (double& value : a.values) {
    const auto digits = static_cast<double>(random.below(4001) - 2000);
    value = std::ldexp(digits, static_cast<int>(random.below(40)) - 20);
  }
}

DistributedRows spread(const GlobalCsr& a, Balance balance) {
  Coo mine;
  mine.append(part_of(entries_of(a), world().share().of(a.entries())));
  return distribute(world(), std::move(mine), {a.rows(), a.cols}, Repeats::sum, balance);
}

GlobalCsr gathered(const DistributedRows& a) {
  std::vector<Entry> mine = entries_of(a.local);
  for (Entry& entry : mine) entry.row += a.partition.range(world().rank()).begin;
  return assemble(world().concatenate(mine), {0, a.shape().rows}, a.shape().cols, Repeats::sum);
}

GlobalCsr load(const std::string& name, std::uint64_t seed) {
  PhaseClock clock;
  return gathered(load_rows(world(), *open_matrix(world(), name, seed), Balance::entries, clock));
}

GlobalCsr load_both_ways(const std::string& name) {
  const GlobalCsr a = load(name);
  const std::unique_ptr<MatrixSource> source = open_matrix(Comm::self(), name, 1);
  GlobalCsr scanned{a.cols};
  scan_rows(*source, RowSelection({{0, a.rows()}}),
            [&](Count /*first*/, const GlobalCsr& rows) { append_rows(scanned, rows, {0, rows.rows()}); });
  return scanned == a ? a : GlobalCsr{-1};
}

std::string why_not(const std::string& name) {
  return refusal([&] { load(name); });
}

}  // namespace dspmv::test
