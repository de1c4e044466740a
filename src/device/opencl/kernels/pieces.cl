// Adds the pieces of long rows to Y.

/// A work-item takes an element of a long row of Y, and its whole group helps with each that has many pieces, in turn.
/// Long rows often lie together, so those of a group are far apart. `crowded` holds their number, and then those items.
static inline void add_pieces(View(LongRow) long_rows, global const T* piece_sums, T alpha, Block y, local int* crowded,
                              local Wide* scratch) {
  const int few = 16;
  if (local_item() == 0) crowded[0] = 0;
  synchronize();
  const Count element = (local_item() * (Count)get_num_groups(0)) + group_number();
  const bool has_element = element < long_rows.size * y.width;
  Wide sum = 0;
  if (has_element) {
    global const LongRow* row = long_rows.data + (element / y.width);
    if (row[1].first_piece - row[0].first_piece > few) {
      crowded[1 + atomic_inc(crowded)] = local_item();
    } else {
      for (Count piece = row[0].first_piece; piece < row[1].first_piece; ++piece) {
        sum += to_Wide(piece_sums[(piece * y.width) + (element % y.width)]);
      }
    }
  }
  synchronize();

  for (int turn = 1; turn <= crowded[0]; ++turn) {
    const Count theirs = (crowded[turn] * (Count)get_num_groups(0)) + group_number();
    global const LongRow* row = long_rows.data + (theirs / y.width);
    Wide part = 0;
#pragma unroll 8
    for (Count piece = row[0].first_piece + local_item(); piece < row[1].first_piece; piece += group_size) {
      part += to_Wide(piece_sums[(piece * y.width) + (theirs % y.width)]);
    }
    part = group_sum(part, scratch);
    if (theirs == element) sum = part;
  }
  if (has_element)
    y.data[((Count)long_rows.data[element / y.width].row * y.width) + (element % y.width)] +=
        product_of(alpha, to_T(sum));
}
