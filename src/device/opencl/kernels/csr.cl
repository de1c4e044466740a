// CSR. A product moves sizeof(T) + 4 bytes per entry, 8 per row, and x and y.

#include "product.cl"

/// A `team` of work-items takes each of so many rows, which count as empty if they are long, or else pieces of long
/// rows.
static inline void multiply_csr(LaneAssignment assignment, bool are_pieces, Count count, int team, Product product,
                                local T* scratch) {
  const Count number = item_in_matrix(product) >> lowest_one(team);
  const int member = local_item() & (team - 1);
  LaneEntries mine = {0, 0};
  if (number < count) mine = are_pieces ? entries_of_piece(assignment, number) : entries_of_row(assignment, number);
  Pack sum = strand_product(assignment.a.columns, assignment.a.values, mine.first + member, mine.first + mine.length,
                            team, product);
  sum = team_sum(sum, team, true, scratch);
  if (member != 0 || number >= count) return;
  if (are_pieces) {
    *pack_at(product, product.piece_sums, number) = sum;
  } else {
    store_row(product, number, sum);
  }
}
