// The sliced layout, a work-item for each lane. A product moves the format, x and y once, and x again where it misses
// the caches.

#include "product.cl"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/// The steps of a batch are as many as hold `batch` entries, or at least one. Arrays for them have this size.
#define most_in_batch (batch > widest_block ? batch : widest_block)
#define FOR_EACH_BELOW(k, count) _Pragma("unroll") for (int k = 0; k < most_in_batch; ++k) if (k < (count))

/// The first columns of a lane's blocks in so many steps. The lanes of a slice take the same branch.
ALWAYS_INLINE void read_columns(global const byte* record, Sections sections, Indexing indexing, int lane,
                                const int* steps, int count, LocalIndex* columns) {
  global const byte* indices = record + sections.indices;
  global const LocalIndex* bases = (global const LocalIndex*)(record + sections.bases);
  if (indexing == Indexing_run) {
    FOR_EACH_BELOW(k, count) {
      const int2 run = ((global const int2*)bases)[steps[k]];
      columns[k] = has_lane(run.y, lane) ? run.x + lane : no_column;
    }
  } else if (indexing == Indexing_full) {
    FOR_EACH_BELOW(k, count) columns[k] = ((global const LocalIndex*)indices)[(steps[k] * lanes) + lane];
  } else {
    if (indexing == Indexing_offset8) {
      FOR_EACH_BELOW(k, count) columns[k] = indices[(steps[k] * lanes) + lane];
    } else {
      FOR_EACH_BELOW(k, count) columns[k] = ((global const ushort*)indices)[(steps[k] * lanes) + lane];
    }
    const int waiting = indexing == Indexing_offset8 ? UCHAR_MAX : USHRT_MAX;
    FOR_EACH_BELOW(k, count) {
      const LocalIndex base = bases[steps[k]];
      columns[k] = columns[k] != waiting ? base + lane + columns[k] : no_column;
    }
  }
}

/// A lane's sum over its steps. `value_encoding` and `block` are constants in each call.
ALWAYS_INLINE Pack lane_product(Arrays a, Slice slice, int lane, ValueEncoding value_encoding, int block,
                                Product product) {
  // From encoding_numbered a compiler would make a switch on two bits, which Oclgrind simulates wrongly.
  Encoding encoding = {Indexing_run, value_encoding, block};
  encoding.indexing = slice.encoding - number_of(encoding);
  const Sections sections = sections_of(slice, encoding, a.common_table);
  global const byte* record = record_of(a, slice);
  global const byte* all_codes = record + sections.codes;
  const bool is_common = value_encoding == ValueEncoding_coded && a.common_table.size > 0;
  global const T* table = is_common ? a.common_table.data : (global const T*)(record + sections.table);
  const int count = batch > block ? batch / block : 1;

  Pack sum = zero_pack();
#pragma unroll 1
  for (int first = 0; first < slice.steps; first += count) {
    int steps[most_in_batch];
    FOR_EACH_BELOW(k, count) steps[k] = min(first + k, slice.steps - 1);
    T values[most_in_batch];
    int codes[most_in_batch];
    if (value_encoding == ValueEncoding_plain) {
      FOR_EACH_BELOW(k, count * block)
      values[k] = values_of(a, slice)[(((steps[k / block] * block) + (k % block)) * lanes) + lane];
    } else if (value_encoding == ValueEncoding_constant) {
      FOR_EACH_BELOW(k, count) values[k] = table[steps[k]];
    } else if (code_bytes(a.common_table) == 1) {
      FOR_EACH_BELOW(k, count) codes[k] = all_codes[(steps[k] * lanes) + lane];
    } else {
      FOR_EACH_BELOW(k, count) codes[k] = ((global const WideCode*)all_codes)[(steps[k] * lanes) + lane];
    }
    LocalIndex columns[most_in_batch];
    read_columns(record, sections, encoding.indexing, lane, steps, count, columns);

    Pack factors[most_in_batch];
    FOR_EACH_BELOW(k, count * block) {
      const bool has_entry = first + (k / block) < slice.steps && columns[k / block] != no_column;
      factors[k] = factor_at(product, has_entry ? columns[k / block] + (k % block) : no_column);
    }
    if (value_encoding == ValueEncoding_coded) FOR_EACH_BELOW(k, count) values[k] = table[codes[k]];
    FOR_EACH_BELOW(k, count * block) sum = add_multiple(sum, values[k], factors[k]);
  }
  return sum;
}

static inline void multiply_slices(Arrays a, bool has_pieces, Product product, local T* scratch) {
  const int number = (uint)(item_in_matrix(product) / lanes);
  const int lane = local_item() % lanes;
  const bool has_slice = number < a.slice_count;
  const int4 words = ((global const int4*)a.slices)[min(number, a.slice_count - 1)];  // in one load
  const Slice slice = {
      words.x, words.y, words.z, has_slice ? as_ushort2(words.w).x : 0, as_uchar4(words.w).z, as_uchar4(words.w).w};
  const Encoding encoding = encoding_numbered(slice.encoding);
  const uint row = slice.target + (uint)row_offset(a, slice, lane);
  Pack sum;
  if (encoding.value_encoding == ValueEncoding_constant) {
    sum = lane_product(a, slice, lane, ValueEncoding_constant, 1, product);
  } else if (encoding.value_encoding == ValueEncoding_coded) {
    sum = lane_product(a, slice, lane, ValueEncoding_coded, 1, product);
  } else if (encoding.block == 1) {
    sum = lane_product(a, slice, lane, ValueEncoding_plain, 1, product);
  } else if (encoding.block == 2) {
    sum = lane_product(a, slice, lane, ValueEncoding_plain, 2, product);
  } else {
    sum = lane_product(a, slice, lane, ValueEncoding_plain, widest_block, product);
  }

  const bool is_piece = slice.placement == RowPlacement_piece;
  if (has_slice && !is_piece && row < a.rows) store_row(product, row, sum);
  sum = team_sum(sum, has_pieces ? lanes : 1, is_piece, scratch);
  if (has_slice && is_piece && lane == 0) *pack_at(product, product.piece_sums, slice.target) = sum;
}
