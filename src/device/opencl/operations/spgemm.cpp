// SpGEMM by bins. A row whose hash table fits in local memory goes to the bin of that table's size, and any other to
// the bin of long rows. Rows are binned by their products to be counted, and by their entries to be filled. Every entry
// adds its terms in the order of A's columns.

#include <bit>

#include "core/long_sums.hpp"
#include "device/opencl/operations/executor.hpp"
#include "device/opencl/operations/operations.hpp"

namespace dspmv::opencl {
namespace {

// Bin 0 has the empty rows, and the bins of hash tables are numbered by the logarithm of their slots.
constexpr int least_table_bin = 5;
constexpr int long_bin = 15;

constexpr int table_group = 128;

/// The rows of a product, in the order of their bins.
struct BinnedRows {
  Buffer<LocalIndex> rows;
  std::vector<Count> starts;

  [[nodiscard]] View<const LocalIndex> in(int bin) const { return rows.view().slice({starts[bin], starts[bin + 1]}); }
};

template <Scalar T>
class BinnedProduct final : public CountedProduct<T> {
 public:
  BinnedProduct(Queue& queue, CsrView<T> a, const DeviceCsr<T>& b)
      : CountedProduct<T>(queue.device(), a.rows, b.cols), queue_(queue), cols_(b.cols) {
    const View<Count> sizes{this->starts_to_write(), Count{a.rows} + 1};
    queue.run<T>({"bins", "count_products"}, grid_for(sizes.size), a, b.view(), sizes.data);
    const Count products = bin_and_scan(a, sizes, size_of<LocalIndex>, std::numeric_limits<Count>::max());

    queue.device().clear(sizes.data, sizes.bytes());
    const auto mean_length = static_cast<unsigned>(std::clamp<Count>(b.entries() / std::max(1, b.rows), 1, 32));
    for_each_table([&](View<const LocalIndex> rows, int bin, int team, Grid grid, Count slots) {
      const int team_of_a_way = std::min(team, static_cast<int>(std::bit_ceil(mean_length)));
      queue.run<T>({"hash", "count_in_tables"}, grid, a, b.view(), rows, bin, team, team_of_a_way, sizes.data,
                   LocalArray<int>{slots}, LocalArray<int>{table_group});
    });
    find_columns(a, b.view(), sizes.data, nullptr);

    // A table adds in T, and waits for memory once for each entry of A's row.
    const Count entries =
        bin_and_scan(a, sizes, entry_bytes<T> + size_of<LocalIndex>, is_single_precision<T> ? most_float_terms : 512);
    this->set_totals(entries, products);
    cut_into_stretches(sizes.data);
  }

 private:
  /// The entries of a long row that one work-group adds up in its local memory.
  static constexpr int stretch_size = is_complex<T> ? 1024 : 2048;

  static Function long_function(std::string_view name) {
    return {"long_rows", name, define("stretch_size", stretch_size) + define("most_float_terms", most_float_terms)};
  }

  /// Bins the rows by their sizes, which then become starts. Returns their sum.
  Count bin_and_scan(CsrView<T> a, View<Count> sizes, Count slot_bytes, Count most_ways) {
    constexpr Count most_table_bytes = Count{40} << 10U;  // with more, too few work-groups would share a compute unit
    const Count table_bytes = std::min(most_table_bytes, queue_.info().local_bytes - 4096);
    const int largest_table_bin =
        static_cast<int>(std::bit_width(static_cast<std::size_t>(table_bytes / slot_bytes))) - 1;
    Device& device = queue_.device();
    Buffer<int> bins(device, a.rows);
    queue_.run<T>({"bins", "choose_bins"}, grid_for(a.rows), a, sizes.data, cols_, most_ways,
                  Range{least_table_bin, largest_table_bin + 1}, long_bin, bins.data());
    binned_ = {};
    binned_.rows = sort_keys<LocalIndex>(queue_, bins, std::bit_width(unsigned{long_bin}));
    exclusive_scan(queue_, sizes);
    // The sum takes the place after the bins' starts, so that the host waits only once.
    Buffer<Count> starts = starts_of_runs(Executor<double>(queue_), std::as_const(bins).view(), long_bin + 2);
    device.copy(starts.data() + long_bin + 2, sizes.data + a.rows, size_of<Count>);
    binned_.starts = download(device, starts.view());
    return binned_.starts.back();
  }

  /// A team of work-items takes a row, and the teams of a work-group have so many `slots` between them.
  void for_each_table(const auto& visit) const {
    constexpr int slots_of_an_item = 8;
    for (int bin = least_table_bin; bin < long_bin; ++bin) {
      const int team = std::min((1 << bin) / slots_of_an_item, table_group);
      const View<const LocalIndex> rows = binned_.in(bin);
      visit(rows, bin, team, grid_for(rows.size * team, table_group), Count{table_group / team} << bin);
    }
  }

  /// Of the long rows. It writes them, or without `columns` their numbers to `starts`.
  void find_columns(CsrView<T> a, CsrView<T> b, Count* starts, LocalIndex* columns) {
    constexpr Count most_words = 4096;
    const Count words = std::min(most_words, ceil_div(cols_, Count{32} * usual_group) * usual_group);
    const View<const LocalIndex> rows = binned_.in(long_bin);
    queue_.run<T>(long_function("find_columns"), {rows.size, usual_group}, a, b, rows.data, static_cast<int>(words),
                  starts, columns, LocalArray<unsigned>{words}, LocalArray<Count>{usual_group},
                  LocalArray<int>{(2 * usual_group) + 2});
  }

  void cut_into_stretches(const Count* starts) {
    const View<const LocalIndex> rows = binned_.in(long_bin);
    if (rows.size == 0) return;
    first_stretches_ = {queue_.device(), rows.size + 1};
    queue_.run<T>(long_function("count_stretches"), grid_for(rows.size + 1), rows, starts, first_stretches_.data());
    stretches_ = total_after_scan(Executor<double>(queue_), first_stretches_);
  }

  void fill(CsrView<T> a, CsrView<T> b, DeviceCsr<T>& c, SumOrder /*order*/) override {
    for_each_table([&](View<const LocalIndex> rows, int bin, int team, Grid grid, Count slots) {
      queue_.run<T>({"hash", "fill_from_tables"}, grid, a, b, rows, bin, team, c.starts.data(), entries_to_write(c),
                    LocalArray<int>{2 * slots}, LocalArray<T>{slots}, LocalArray<int>{Count{3} * table_group});
    });
    if (stretches_ == 0) return;
    find_columns(a, b, c.starts.data(), c.columns.data());
    queue_.run<T>(long_function("add_up_stretch"), {stretches_, usual_group}, a, b, binned_.in(long_bin),
                  first_stretches_.data(), c.starts.data(), entries_to_write(c), LocalArray<LocalIndex>{stretch_size},
                  LocalArray<Wide<T>>{stretch_size}, LocalArray<Count>{usual_group},
                  LocalArray<int>{(2 * usual_group) + 2});
  }

  Queue& queue_;
  LocalIndex cols_;
  BinnedRows binned_;
  Buffer<Count> first_stretches_;  ///< Of each long row.
  Count stretches_ = 0;
};

}  // namespace

Workspace product_workspace() {
  return {.fixed = 4096, .per_row = 13};
}

template <Scalar T>
std::unique_ptr<CountedProduct<T>> count_product(Queue& queue, CsrView<T> a, const DeviceCsr<T>& b) {
  return std::make_unique<BinnedProduct<T>>(queue, a, b);
}

DSPMV_INSTANTIATE(count_product);

}  // namespace dspmv::opencl
