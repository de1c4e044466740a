// Jacobi's method for a Hermitian matrix of n rows, stored column by column. T is a wide type.

typedef struct {
  Count p;
  Count q;  ///< With an odd n, it is n in one pair, whose p rests.
} Pair;

/// In each turn of a round robin, the last player stays and the others move on by a seat.
static inline Pair pair_in(int turn, int number, int n) {
  const int moving = n + (n % 2) - 1;
  const Pair pair = {(turn + number) % moving, number == 0 ? moving : (turn + moving - number) % moving};
  return pair;
}

/// The diagonal, and the squares of each row's other entries.
static inline void survey_rows(global const T* a, int n, global double* diagonal, global double* squares) {
  const Count row = global_item();
  if (row >= n) return;
  double sum = 0;
  for (Count column = 0; column < n; ++column) sum += column == row ? 0 : squared_magnitude(a[(column * n) + row]);
  squares[row] = sum;
  diagonal[row] = real_part(a[(row * n) + row]);
}

/// Of the rotation J = [c s; -conj(s) c] for which J^H A J is zero at a pair's entry, unless that is negligible.
static inline void find_angles(global const T* a, int n, int turn, double negligible, global double* cosines,
                               global T* sines) {
  const int number = global_item();
  if (2 * number >= n) return;
  const Pair pair = pair_in(turn, number, n);
  const T entry = pair.q < n ? a[(pair.q * n) + pair.p] : 0;
  const double size = magnitude(entry);
  cosines[number] = 1;
  sines[number] = 0;
  if (size <= negligible) return;
  const double tau = (real_part(a[pair.q * (n + 1)]) - real_part(a[pair.p * (n + 1)])) / (2 * size);
  const double tangent = copysign(1.0, tau) / (fabs(tau) + hypot(1.0, tau));
  const double cosine = 1 / sqrt(1 + (tangent * tangent));
  cosines[number] = cosine;
  sines[number] = (tangent * cosine) * (entry / size);
}

/// (p, q) becomes (p, q) J.
static inline void turn_pair(T* p, T* q, double c, T s) {
  const T old = *p;
  *p = (c * old) - product_of(conj(s), *q);
  *q = product_of(s, old) + (c * *q);
}

/// Where the rows of one pair cross the columns of another.
typedef struct {
  T at[2][2];
} Crossing;

static inline Crossing read_crossing(global const T* a, int n, Pair rows, Pair columns) {
  Crossing crossing;
  for (int k = 0; k < 4; ++k) {
    const Count row = k < 2 ? rows.p : rows.q;
    const Count column = k % 2 == 0 ? columns.p : columns.q;
    crossing.at[k / 2][k % 2] = row < n && column < n ? a[(column * n) + row] : 0;
  }
  return crossing;
}

static inline void write_crossing(Crossing crossing, global T* a, int n, Pair rows, Pair columns) {
  for (int k = 0; k < 4; ++k) {
    const Count row = k < 2 ? rows.p : rows.q;
    const Count column = k % 2 == 0 ? columns.p : columns.q;
    if (row < n && column < n) a[(column * n) + row] = crossing.at[k / 2][k % 2];
  }
}

/// A becomes J^H A J, and the vectors V J. A work-item takes one Crossing of each.
static inline void rotate_pairs(global T* a, global T* vectors, int n, int turn, global const double* cosines,
                                global const T* sines) {
  const int pairs = (n + 1) / 2;
  const int i = global_item() % pairs;
  const int j = global_item() / pairs;
  if (j >= pairs) return;
  const Pair rows = pair_in(turn, i, n);
  const Pair columns = pair_in(turn, j, n);
  Crossing of_a = read_crossing(a, n, rows, columns);
  Crossing of_v = read_crossing(vectors, n, rows, columns);
  for (int k = 0; k < 2; ++k) {
    turn_pair(&of_a.at[k][0], &of_a.at[k][1], cosines[j], sines[j]);
    turn_pair(&of_v.at[k][0], &of_v.at[k][1], cosines[j], sines[j]);
  }
  for (int k = 0; k < 2; ++k) turn_pair(&of_a.at[0][k], &of_a.at[1][k], cosines[i], conj(sines[i]));
  if (i == j && !is_zero(sines[i])) of_a.at[0][1] = of_a.at[1][0] = 0;
  write_crossing(of_a, a, n, rows, columns);
  write_crossing(of_v, vectors, n, rows, columns);
}
