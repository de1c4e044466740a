// Rows of a sparse product that may have any length. A work-group finds a row's columns with a bitmap, one window of
// them after another. Then a work-group adds up each stretch of stretch_size entries.
//
// Each entry of A's row is a way, which leads to a row of B. A work-group takes group_size ways at a time, and lays
// their products end to end, so that its work-items have equal shares however long those rows are.

typedef struct {
  local int* offsets;    ///< Of each way's products, and then their number.
  local Count* origins;  ///< Product p of a way takes the entry of B at its origin + p.
  local int* scratch;
  local int* next_column;  ///< The least one past the window.
} Ways;

static inline Ways ways_in(local Count* origins, local int* numbers) {
  const Ways ways = {numbers, origins, numbers + group_size + 1, numbers + (2 * group_size) + 1};
  return ways;
}

/// How many entries of a row lie to the left of a column. It is often none or all of them.
static inline Count place_in_row(CsrView b, Count row, Index column) {
  const Count length = row_length(b, row);
  if (length == 0 || column <= column_in_row(b, row, 0)) return 0;
  return column > column_in_row(b, row, length - 1) ? length : count_below(b, row, column);
}

/// Lays out the products in a window of columns, of the ways from `first` on. Returns their number.
static inline int lay_out(Ways ways, CsrView a, CsrView b, Count first, Count end, Range window) {
  const int item = local_item();
  Count origin = 0;
  int length = 0;
  if (first + item < end) {
    const Count row = a.columns[first + item];
    const Count from = place_in_row(b, row, window.begin);
    const Count to = place_in_row(b, row, window.end);
    origin = b.starts[row] + from;
    length = to - from;
    if (to < row_length(b, row)) atomic_min(ways.next_column, column_in_row(b, row, to));
  }
  const int offset = group_scan(length, ways.scratch);
  ways.offsets[item] = offset;
  ways.origins[item] = origin - offset;
  if (item == group_size - 1) ways.offsets[group_size] = offset + length;
  synchronize();
  return ways.offsets[group_size];
}

/// The last of so many ascending numbers that is at most `wanted`. The first is.
static inline int last_up_to(local const int* numbers, int count, int wanted) {
  int place = 0;
  for (int gap = 1 << (31 - clz(count)); gap > 0; gap /= 2) {
    if (place + gap < count && numbers[place + gap] <= wanted) place += gap;
  }
  return place;
}

/// The way of a product, which is often that of the work-item's one before.
static inline int way_of(Ways ways, int product, int earlier_way) {
  return product < ways.offsets[earlier_way + 1] ? earlier_way : last_up_to(ways.offsets, group_size, product);
}

/// Writes the columns of each row to its start, or without `columns` puts their number there. The bitmap has a multiple
/// of group_size words.
static inline void find_columns(CsrView a, CsrView b, global const LocalIndex* rows, int words, global Count* starts,
                                global LocalIndex* columns, local uint* bitmap, local Count* origins,
                                local int* numbers) {
  const int item = local_item();
  const Count row = rows[group_number()];
  const Count end = a.starts[row + 1];
  const Ways ways = ways_in(origins, numbers);
  const int first_word = item * (words / group_size);
  const int end_word = first_word + (words / group_size);
  Count found = 0;
  for (LocalIndex low = 0; low != INT_MAX;) {
    for (int word = item; word < words; word += group_size) bitmap[word] = 0;
    if (item == 0) *ways.next_column = INT_MAX;
    synchronize();
    for (Count first = a.starts[row]; first < end; first += group_size) {
      const int products = lay_out(ways, a, b, first, end, (Range){low, low + (32L * words)});
      for (int p = item, way = 0; p < products; p += group_size) {
        way = way_of(ways, p, way);
        const int bit = b.columns[ways.origins[way] + p] - low;
        atomic_or(bitmap + (bit >> 5), 1U << (bit & 31));
      }
      synchronize();
    }

    int mine = 0;
    for (int word = first_word; word < end_word; ++word) mine += count_ones(bitmap[word]);
    const int before = group_scan(mine, ways.scratch);
    if (columns != nullptr) {
      global LocalIndex* column = columns + starts[row] + found + before;
      for (int word = first_word; word < end_word; ++word) {
        for (uint left = bitmap[word]; left != 0; left &= left - 1) *column++ = low + (32 * word) + lowest_one(left);
      }
    }
    found += ways.scratch[group_size - 1];
    low = *ways.next_column;
    synchronize();
  }
  if (columns == nullptr && item == 0) starts[row] = found;
}

static inline void count_stretches(View(LocalIndex) rows, global const Count* starts, global Count* counts) {
  const Count i = global_item();
  if (i > rows.size) return;
  counts[i] = i < rows.size ? (starts[rows.data[i] + 1] - starts[rows.data[i]] + stretch_size - 1) / stretch_size : 0;
}

/// The work-items form group_size terms side by side, and then add them way by way.
static inline void add_up_stretch(CsrView a, CsrView b, View(LocalIndex) rows, global const Count* first_stretches,
                                  global const Count* starts, CsrEntries c, local LocalIndex* columns, local Wide* sums,
                                  local Count* origins, local int* numbers) {
  const int item = local_item();
  const Count number = bisect(rows.size, i, first_stretches[i + 1] <= group_number());
  const Count row = rows.data[number];
  const Count first_entry = starts[row] + ((group_number() - first_stretches[number]) * stretch_size);
  const int size = min(starts[row + 1] - first_entry, (Count)stretch_size);
  const Ways ways = ways_in(origins, numbers);
  for (int i = item; i < size; i += group_size) {
    columns[i] = c.columns[first_entry + i];
    sums[i] = 0;
  }
  if (item == 0) *ways.next_column = INT_MAX;
  synchronize();

  const Range window = {columns[0], columns[size - 1] + 1L};
  const bool adds_in_t = row_length(a, row) <= most_float_terms;
  const Count end = a.starts[row + 1];
  local int* way_ends = ways.scratch;
  for (Count first = a.starts[row]; first < end; first += group_size) {
    const int products = lay_out(ways, a, b, first, end, window);
    for (int chunk = 0, way = 0; chunk < products; chunk += group_size) {
      const int terms = min(products - chunk, group_size);
      T term = 0;
      int place = 0;
      if (item < terms) {
        way = way_of(ways, chunk + item, way);
        const Count j = ways.origins[way] + chunk + item;
        term = term_of(a.values[first + way], b.values[j]);
        place = last_up_to(columns, size, b.columns[j]);
        way_ends[item] = min(ways.offsets[way + 1] - chunk, terms);
      }
      synchronize();
      for (int begin = 0; begin < terms;) {
        const int way_end = way_ends[begin];
        if (item >= begin && item < way_end) {
          sums[place] = adds_in_t ? to_Wide(to_T(sums[place]) + term) : sums[place] + to_Wide(term);
        }
        begin = way_end;
        synchronize();
      }
    }
    synchronize();
  }
  for (int i = item; i < size; i += group_size) c.values[first_entry + i] = to_T(sums[i]);
}
