// What a DSPMV_STEP calls of its executor, and what takes a lambda in C++. A lambda arrives as two arguments: the name
// of its parameter, and its body.

// clang-format off
#define bisect(size, i, is_before) ({                 \
  Count low_ = 0;                                     \
  for (Count high_ = (size); low_ < high_;) {         \
    const Count i = low_ + ((high_ - low_) / 2);      \
    if (is_before) low_ = i + 1; else high_ = i;      \
  }                                                   \
  low_; })

// The Lanes of sell/lanes.hpp, as loops of one work-item.
#define Lanes_each(lane, body) for (int lane = 0; lane < lanes; ++lane) body
#define Lanes_once(body) body
#define Lanes_min(lane, value) ({ int all_ = INT_MAX; Lanes_each(lane, all_ = min(all_, value);) all_; })
#define Lanes_max(lane, value) ({ int all_ = INT_MIN; Lanes_each(lane, all_ = max(all_, value);) all_; })
#define Lanes_sum(lane, value) ({ int all_ = 0; Lanes_each(lane, all_ += value;) all_; })
#define Lanes_bit_or(lane, value) ({ uint all_ = 0; Lanes_each(lane, all_ |= value;) all_; })
#define Lanes_ballot(lane, holds) Lanes_bit_or(lane, (holds ? 1U : 0U) << lane)
#define Lanes_from(values, lane) values[lane]
#define Lanes_synchronize()
#define Lanes_cost_of_run 48
#define Lanes_cost_of_gather 48
// clang-format on

static inline uint Lanes_distinct(const T* values, uint mask) {
  uint kept = 0;
  while (mask != 0) {
    const int first = lowest_one(mask);
    kept |= 1U << first;
    for (uint left = mask; left != 0; left &= left - 1) {
      if (have_same_bits(values[lowest_one(left)], values[first])) mask &= ~(1U << lowest_one(left));
    }
  }
  return kept;
}

OVERLOADED int increment(global int* counter) {
  return atomic_inc(counter);
}

OVERLOADED Count increment(global Count* counter) {
  return atom_inc(counter);
}

#define Executor_increment(counter) increment(&(counter))

static inline Count compare_and_swap(global Count* place, Count expected, Count desired) {
  return atom_cmpxchg(place, expected, desired);
}

static inline Count load_atomically(global Count* place) {
  return atom_add(place, 0L);
}

static inline void lower_atomically(global Count* place, Count value) {
  for (Count known = load_atomically(place); value < known;) known = compare_and_swap(place, known, value);
}
