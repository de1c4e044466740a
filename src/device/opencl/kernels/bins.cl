// Sorts the rows of a sparse product into bins.

static inline void count_products(CsrView a, CsrView b, global Count* products) {
  const Count row = global_item();
  if (row > a.rows) return;
  const Count first = a.starts[row];
  const Count end = first + row_length(a, row);
  Count sum = 0;
#pragma unroll 8
  for (Count k = first; k < end; ++k) sum += b.starts[a.columns[k] + 1] - b.starts[a.columns[k]];
  products[row] = sum;
}

/// A row has at most its size of entries. Its bin is 0 if that is 0, or the logarithm of the slots of its table if that
/// is among `table_bins` and A's row has at most `most_ways` entries, or else `long_bin`.
static inline void choose_bins(CsrView a, global const Count* sizes, LocalIndex cols, Count most_ways, Range table_bins,
                               int long_bin, global int* bins) {
  const Count row = global_item();
  if (row >= a.rows) return;
  const Count size = min(sizes[row], (Count)cols);
  const int bin = max(table_bins.begin, 64 - clz(size + (size / 5)));
  const bool has_table = bin < table_bins.end && row_length(a, row) <= most_ways;
  bins[row] = size == 0 ? 0 : has_table ? bin : long_bin;
}
