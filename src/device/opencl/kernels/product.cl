// The dense side of a product, for all formats. A work-group takes one Pack of each row of X. Those with the same part
// of the matrix are neighbours, so that all but one find it in the cache.
//
// A work-item issues the loads for a `batch` of entries before it uses any, since one at a time cannot fill the memory
// system. Past the end it loads an earlier entry again, for a compiler would wait after each load that has a condition.

#include "pack.cl"

static inline int packs_in(Product product) {
  return is_one_pack ? 1 : product.x.width / pack_size;
}

/// Of this work-item among those with its Pack.
static inline Count item_in_matrix(Product product) {
  return ((Count)((uint)group_number() / packs_in(product)) * group_size) + local_item();
}

/// This work-item's Pack in a row of a block.
static inline global Pack* pack_at(Product product, global T* block, Count row) {
  return (global Pack*)block + (row * packs_in(product)) + ((uint)group_number() % packs_in(product));
}

/// What an entry in this column is multiplied by.
static inline Pack factor_at(Product product, LocalIndex column) {
  return column != no_column ? *pack_at(product, product.source.data, column) : zero_pack();
}

static inline void store_row(Product product, Count row, Pack sum) {
  const Epilogue epilogue = product.epilogue;
  global Pack* y = pack_at(product, product.y.data, row);
  Pack result;
  FOR_EACH_IN_PACK(j) result.at[j] = product_of(epilogue.alpha, sum.at[j]);
  if (!is_zero(epilogue.beta)) result = add_multiple(result, epilogue.beta, *y);
  if (!is_zero(epilogue.gamma)) result = add_multiple(result, epilogue.gamma, *pack_at(product, product.x.data, row));
  *y = result;
}

/// The first of each `team` of neighbouring work-items gets the sum of their Packs, if it `is_wanted`. It goes by
/// halves: in one chain, the roundings of equal terms would all go one way.
static inline Pack team_sum(Pack sum, int team, bool is_wanted, local T* scratch) {
  local Pack* sums = (local Pack*)scratch + local_item();
  const int member = local_item() & (team - 1);
  for (int gap = team / 2; gap > 0; gap /= 2) {
    if (is_wanted && member >= gap && member < 2 * gap) *sums = sum;
    synchronize();
    if (is_wanted && member < gap) FOR_EACH_IN_PACK(j) sum.at[j] += sums[gap].at[j];
  }
  return sum;
}

#define FOR_EACH_IN_BATCH(k) _Pragma("unroll") for (int k = 0; k < batch; ++k)

/// Of the entries that lie `stride` apart from `first` to `end`. Some may have no_column.
static inline Pack strand_product(global const LocalIndex* columns, global const T* values, Count first, Count end,
                                  Count stride, Product product) {
  Pack sum = zero_pack();
  for (Count at = first; at < end; at += batch * stride) {
    LocalIndex wanted[batch];
    T weights[batch];
    Pack factors[batch];
    FOR_EACH_IN_BATCH(k) {
      const Count place = at + (k * stride) < end ? at + (k * stride) : at;
      wanted[k] = columns[place];
      weights[k] = values[place];
    }
    FOR_EACH_IN_BATCH(k) factors[k] = factor_at(product, at + (k * stride) < end ? wanted[k] : no_column);
    FOR_EACH_IN_BATCH(k) sum = add_multiple(sum, weights[k], factors[k]);
  }
  return sum;
}
