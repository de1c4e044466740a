// One pass of a stable radix sort of Keys, by one of so many `digits`. A work-group takes a tile, of which each
// work-item has per_item neighbours.

static inline int digit_of(Key key, int shift) {
  return (key >> shift) & (digits - 1);
}

/// Those of all tiles for one digit lie together, so that a scan turns the counts into starts.
static inline Count place_of_count(int digit) {
  return (digit * (Count)get_num_groups(0)) + group_number();
}

static inline void count_digits(global const Key* keys, Count size, int shift, global Count* counts, local int* tally) {
  const int item = local_item();
  if (item < digits) tally[item] = 0;
  synchronize();
  const Count first = group_number() * group_size * per_item;
  for (Count i = first + item; i < min(size, first + (group_size * per_item)); i += group_size) {
    atomic_inc(tally + digit_of(keys[i], shift));
  }
  synchronize();
  if (item < digits) counts[place_of_count(item)] = tally[item];
}

/// Without `places`, each key comes from where it stands. `sorted_places` may be null too. `ranks` has an element for
/// each digit and work-item.
static inline void move_by_digit(global const Key* keys, global const Place* places, Count size, int shift,
                                 global const Count* starts, global Key* sorted_keys, global Place* sorted_places,
                                 local int* ranks, local int* scratch) {
  const int item = local_item();
  const Count first = global_item() * per_item;
  const Count end = min(size, first + per_item);
  for (int digit = 0; digit < digits; ++digit) ranks[(digit * group_size) + item] = 0;
  for (Count i = first; i < end; ++i) ++ranks[(digit_of(keys[i], shift) * group_size) + item];
  synchronize();

  local int* share = ranks + (item * digits);
  int sum = 0;
  for (int k = 0; k < digits; ++k) sum += share[k];
  sum = group_scan(sum, scratch);
  for (int k = 0; k < digits; ++k) {
    const int count = share[k];
    share[k] = sum;
    sum += count;
  }
  synchronize();
  if (item < digits) scratch[item] = ranks[item * group_size];
  synchronize();

  for (Count i = first; i < end; ++i) {
    const int digit = digit_of(keys[i], shift);
    const Count target = starts[place_of_count(digit)] + ranks[(digit * group_size) + item]++ - scratch[digit];
    sorted_keys[target] = keys[i];
    if (sorted_places != nullptr) sorted_places[target] = places != nullptr ? places[i] : (Place)i;
  }
}
