// Rows of a sparse product in hash tables of 2^bits slots in local memory. A `team` of work-items takes a row. Each
// entry of A's row is a way, which leads to a row of B.

#define vacant INT_MAX

static inline int first_slot(LocalIndex column, int bits) {
  return ((uint)column * 0x9e3779b1U) >> (32 - bits);
}

/// Finds the slot of a column, or takes one for it. Returns the slot, less the table's size if the column is new.
static inline int claim_slot(local int* keys, int bits, LocalIndex column) {
  const int size = 1 << bits;
  for (int slot = first_slot(column, bits);; slot = (slot + 1) & (size - 1)) {
    const int found = atomic_cmpxchg(keys + slot, vacant, column);
    if (found == vacant) return slot - size;
    if (found == column) return slot;
  }
}

/// Of a column that is there.
static inline int find_slot(local const int* keys, int bits, LocalIndex column) {
  int slot = first_slot(column, bits);
  while (keys[slot] != column) slot = (slot + 1) & ((1 << bits) - 1);
  return slot;
}

/// One work-item's place.
typedef struct {
  int team;    ///< In its work-group.
  int member;  ///< In that team.
  bool has_row;
  Count row;
  Range ways;
} Seat;

static inline Seat take_seat(CsrView a, View(LocalIndex) rows, int team) {
  const Count number = global_item() >> lowest_one(team);
  Seat seat = {local_item() >> lowest_one(team), local_item() & (team - 1), number < rows.size, 0, {0, 0}};
  if (!seat.has_row) return seat;
  seat.row = rows.data[number];
  seat.ways = (Range){a.starts[seat.row], a.starts[seat.row + 1]};
  return seat;
}

/// The entries of B that way k leads to. There are none past the last way.
static inline Range entries_on_way(CsrView a, CsrView b, Seat seat, Count k) {
  if (k >= seat.ways.end) return (Range){0, 0};
  const LocalIndex row = a.columns[k];
  return (Range){b.starts[row], b.starts[row + 1]};
}

/// The order does not matter here, so a team takes several ways at once, each with so many of its members.
static inline void count_in_tables(CsrView a, CsrView b, View(LocalIndex) rows, int bits, int team, int team_of_a_way,
                                   global Count* counts, local int* tables, local int* tallies) {
  const Seat seat = take_seat(a, rows, team);
  local int* keys = tables + (seat.team << bits);
  for (int slot = seat.member; slot < 1 << bits; slot += team) keys[slot] = vacant;
  tallies[local_item()] = 0;
  synchronize();

  const int ways_at_once = team >> lowest_one(team_of_a_way);
  int added = 0;
  Count k = seat.ways.begin + (seat.member >> lowest_one(team_of_a_way));
  for (Range next = entries_on_way(a, b, seat, k); k < seat.ways.end;) {
    const Range entries = next;
    k += ways_at_once;
    next = entries_on_way(a, b, seat, k);
    for (Count j = entries.begin + (seat.member & (team_of_a_way - 1)); j < entries.end; j += team_of_a_way) {
      if (claim_slot(keys, bits, b.columns[j]) < 0) ++added;
    }
  }
  atomic_add(tallies + seat.team, added);
  synchronize();
  if (seat.has_row && seat.member == 0) counts[seat.row] = tallies[seat.team];
}

typedef struct {
  LocalIndex least_column;
  LocalIndex greatest_column;
} Span;

/// A team deals its columns into as many buckets as it has members, which divide their span evenly. A column's place in
/// the row is then the start of its bucket, and the number of smaller ones in there. `list` has room for the keys of
/// all teams, and `ends` and `scratch` have an element for each work-item.
static inline void write_in_order(local const int* keys, local const T* sums, int bits, Seat seat, int team, Span span,
                                  Count first_entry, CsrEntries c, local int* list, local int* ends,
                                  local int* scratch) {
  const int width = max(span.greatest_column, span.least_column) - span.least_column;
  const int shift = max(0, 32 - clz(width) - lowest_one(team));
  local int* buckets = ends + (seat.team * team);
  for (int slot = seat.member; slot < 1 << bits; slot += team) {
    if (keys[slot] != vacant) atomic_inc(buckets + ((keys[slot] - span.least_column) >> shift));
  }
  synchronize();
  const int start = group_scan(ends[local_item()], scratch);
  ends[local_item()] = scratch[local_item()] = start;
  synchronize();
  for (int slot = seat.member; slot < 1 << bits; slot += team) {
    if (keys[slot] != vacant) list[atomic_inc(buckets + ((keys[slot] - span.least_column) >> shift))] = keys[slot];
  }
  synchronize();

  local const int* starts = scratch + (seat.team * team);
  for (int i = starts[0] + seat.member; i < buckets[team - 1]; i += team) {
    const LocalIndex column = list[i];
    const int bucket = (column - span.least_column) >> shift;
    const int end = buckets[bucket];
    int place = starts[bucket];
    for (int other = starts[bucket]; other < end; ++other) place += list[other] < column ? 1 : 0;
    store_entry(c, first_entry + place - starts[0], column, sums[find_slot(keys, bits, column)]);
  }
}

/// A team takes one way at a time. No column occurs twice on it, so no two members add to the same sum. `tables` has
/// room for the keys twice, and `numbers` three times for the work-items.
static inline void fill_from_tables(CsrView a, CsrView b, View(LocalIndex) rows, int bits, int team,
                                    global const Count* starts, CsrEntries c, local int* tables, local T* all_sums,
                                    local int* numbers) {
  const int size = 1 << bits;
  const Seat seat = take_seat(a, rows, team);
  local int* keys = tables + (seat.team << bits);
  local T* sums = all_sums + (seat.team << bits);
  local Span* span = (local Span*)(numbers + (2 * group_size)) + seat.team;
  local int* most_ways = numbers + (3 * group_size) - 1;  // of any team, since all must meet at each barrier
  for (int slot = seat.member; slot < size; slot += team) {
    keys[slot] = vacant;
    sums[slot] = 0;
  }
  numbers[local_item()] = 0;
  if (seat.member == 0) *span = (Span){vacant, 0};
  if (local_item() == 0) *most_ways = 0;
  synchronize();
  if (seat.member == 0) atomic_max(most_ways, (int)(seat.ways.end - seat.ways.begin));
  Range next = entries_on_way(a, b, seat, seat.ways.begin);
  synchronize();

  Span mine = {vacant, 0};
  const int turns = *most_ways;
  for (int turn = 0; turn < turns; ++turn) {
    const Count k = seat.ways.begin + turn;
    const Range entries = next;
    next = entries_on_way(a, b, seat, k + 1);
    for (Count j = entries.begin + seat.member; j < entries.end; j += team) {
      const LocalIndex column = b.columns[j];
      const T term = term_of(a.values[k], b.values[j]);
      sums[claim_slot(keys, bits, column) & (size - 1)] += term;
      mine = (Span){min(mine.least_column, column), max(mine.greatest_column, column)};
    }
    synchronize();
  }
  atomic_min(&span->least_column, mine.least_column);
  atomic_max(&span->greatest_column, mine.greatest_column);
  synchronize();
  local int* list = tables + ((group_size >> lowest_one(team)) << bits);
  write_in_order(keys, sums, bits, seat, team, *span, starts[seat.row], c, list, numbers, numbers + group_size);
}
