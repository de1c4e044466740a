#include "tests/support/support.hpp"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "device/cpu/backend.hpp"
#include "device/cuda/backend.hpp"
#include "device/opencl/backend.hpp"
#include "io/sources/load.hpp"
#include "io/sources/open.hpp"
#include "io/sources/scan.hpp"

namespace dspmv::test {

namespace fs = std::filesystem;

Context context_with_room(Count capacity, Backend backend) {
  Context small{world(), backend};
  if (backend == Backend::cuda) {
    small.device = cuda::open_device(cuda::find_gpus().front(), capacity);
  } else if (backend == Backend::opencl) {
    small.device = opencl::open_device(opencl::select_devices(opencl::list_devices(), "").front(), capacity);
  } else {
    small.device = cpu::open_device(capacity, true);
  }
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

template <WideScalar V>
DenseOf<V> dense(const GlobalCsr<V>& a) {
  DenseOf<V> rows(a.rows(), std::vector<V>(a.cols));
  for (const Entry<V>& entry : entries_of(a)) rows[entry.row][entry.col] = entry.value;
  return rows;
}

template <WideScalar V>
GlobalCsr<V> whole_matrix(Shape shape, Random& random, const std::function<Count(Index)>& length) {
  std::vector<Entry<V>> entries;
  for (Index row = 0; row < shape.rows && shape.cols > 0; ++row) {
    for (Count k = length(row); k > 0; --k) {
      entries.push_back({row, random.below(shape.cols), whole_number<V>(random, 4)});
    }
  }
  return assemble<V>(entries, {0, shape.rows}, shape.cols, Repeats::keep_first);
}

template <WideScalar V>
GlobalCsr<V> arbitrary_matrix(Random& random, Index largest) {
  const auto size = [&] { return random.below(random.below(3) == 0 ? 6 : largest); };
  const Index rows = size();
  const Shape shape{rows, random.below(2) == 0 ? rows : size()};
  const Count typical = 1 + random.below(20);
  const Count percent_empty = random.below(2) * random.below(100);
  return whole_matrix<V>(shape, random, [&](Index /*row*/) -> Count {
    if (random.below(100) < percent_empty) return 0;
    return random.below(200) == 0 ? 2 * shape.cols : 1 + random.below(typical);
  });
}

template <WideScalar V>
GlobalCsr<V> plus_adjoint(const GlobalCsr<V>& a) {
  std::vector<Entry<V>> entries = entries_of(a);
  std::ranges::copy(entries_of(adjoint(a)), std::back_inserter(entries));
  return assemble<V>(entries, {0, a.rows()}, a.cols, Repeats::sum);
}

template <WideScalar V>
GlobalCsr<V> with_phases(const GlobalCsr<double>& a, Random& random) {
  GlobalCsr<V> result = converted<V>(a);
  if constexpr (is_complex<V>) {
    constexpr std::array<V, 4> phases{{{0, 1}, {1, -1}, {-1, 2}, {2, 1}}};
    for (V& value : result.values) value *= phases.at(random.below(phases.size()));
  }
  return result;
}

template <WideScalar V>
std::vector<Entry<V>> entries_of(const GlobalCsr<V>& a) {
  std::vector<Entry<V>> entries;
  for_each_entry(0, a, [&](const Entry<V>& entry) { entries.push_back(entry); });
  return entries;
}

template <WideScalar V>
Count products_in(const GlobalCsr<V>& a, const GlobalCsr<V>& b) {
  Count products = 0;
  for (const Index column : a.columns) products += b.starts[column + 1] - b.starts[column];
  return products;
}

template <WideScalar V>
void roughen(GlobalCsr<V>& a, Random& random) {
  for (V& value : a.values) {
    const V digits = whole_number<V>(random, 2000);
    value = digits * std::ldexp(1.0, static_cast<int>(random.below(40)) - 20);
  }
}

template <WideScalar V>
DistributedRows<V> spread(const GlobalCsr<V>& a, Balance balance) {
  Coo<V> mine;
  mine.append(part_of(entries_of(a), world().share().of(a.entries())));
  return distribute(world(), std::move(mine), {a.rows(), a.cols}, Repeats::sum, balance);
}

template <WideScalar V>
GlobalCsr<V> load(const std::string& name, std::uint64_t seed) {
  PhaseClock clock;
  return gathered(load_rows<V>(world(), *open_matrix(world(), name, seed), Balance::entries, clock));
}

template <WideScalar V>
GlobalCsr<V> load_both_ways(const std::string& name) {
  const GlobalCsr<V> a = load<V>(name);
  const std::unique_ptr<MatrixSource> source = open_matrix(Comm::self(), name, 1);
  GlobalCsr<V> scanned{a.cols};
  scan_rows<V>(*source, RowSelection({{0, a.rows()}}),
               [&](Count /*first*/, const GlobalCsr<V>& rows) { append_rows(scanned, rows, {0, rows.rows()}); });
  return scanned == a ? a : GlobalCsr<V>{-1};
}

DSPMV_INSTANTIATE_WIDE(dense);
DSPMV_INSTANTIATE_WIDE(whole_matrix);
DSPMV_INSTANTIATE_WIDE(arbitrary_matrix);
DSPMV_INSTANTIATE_WIDE(plus_adjoint);
DSPMV_INSTANTIATE_WIDE(with_phases);
DSPMV_INSTANTIATE_WIDE(entries_of);
DSPMV_INSTANTIATE_WIDE(products_in);
DSPMV_INSTANTIATE_WIDE(roughen);
DSPMV_INSTANTIATE_WIDE(spread);
DSPMV_INSTANTIATE_WIDE(load);
DSPMV_INSTANTIATE_WIDE(load_both_ways);

}  // namespace dspmv::test
