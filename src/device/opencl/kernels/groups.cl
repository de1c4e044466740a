// What the work-items of a group do together. The host defines group_size, which is a power of two. They meet only at
// barriers, so nothing depends on how many of them a device runs in step.

#ifndef Summand
#define Summand int
#endif

static inline int local_item(void) {
  return get_local_id(0);
}

static inline Count group_number(void) {
  return get_group_id(0);
}

static inline Count global_item(void) {
  return (group_number() * group_size) + local_item();
}

static inline Count item_count(void) {
  return (Count)get_num_groups(0) * group_size;
}

static inline void synchronize(void) {
  barrier(CLK_LOCAL_MEM_FENCE);
}

#define Team_synchronize() barrier(CLK_GLOBAL_MEM_FENCE)

/// A maximum that a NaN on either side survives.
static inline double larger_or_nan(double a, double b) {
  return a > b || a != a ? a : b;
}

#define plus(a, b) ((a) + (b))

/// Defines a function that combines the values of all work-items by halves. `scratch` has an element for each, and is
/// free again on return.
#define DEFINE_REDUCTION(name, Type, combine)                                      \
  OVERLOADED Type name(Type mine, local Type* scratch) {                           \
    const int item = local_item();                                                 \
    scratch[item] = mine;                                                          \
    for (int gap = group_size / 2; gap > 0; gap /= 2) {                            \
      synchronize();                                                               \
      if (item < gap) scratch[item] = combine(scratch[item], scratch[item + gap]); \
    }                                                                              \
    synchronize();                                                                 \
    const Type all = scratch[0];                                                   \
    synchronize();                                                                 \
    return all;                                                                    \
  }

DEFINE_REDUCTION(group_sum, double, plus)
DEFINE_REDUCTION(group_sum, double2, plus)
DEFINE_REDUCTION(group_max, double, larger_or_nan)

/// The sum of the values of the work-items before this one. It leaves that of all in the last element of `scratch`.
static inline Summand group_scan(Summand mine, local Summand* scratch) {
  const int item = local_item();
  Summand sum = mine;
  scratch[item] = sum;
  for (int gap = 1; gap < group_size; gap *= 2) {
    synchronize();
    if (item >= gap) sum += scratch[item - gap];
    synchronize();
    scratch[item] = sum;
  }
  synchronize();
  return sum - mine;
}
