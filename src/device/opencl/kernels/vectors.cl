// Kernels that go through vectors once. device/kernels.hpp and device/dense_kernels.hpp say what each does.

static inline void gather(Block x, View(LocalIndex) places, global T* packed) {
  const Count i = global_item();
  if (i < places.size * x.width) packed[i] = x.data[((Count)places.data[i / x.width] * x.width) + (i % x.width)];
}

static inline void scatter_add(global const T* packed, View(LocalIndex) places, Block y) {
  const Count i = global_item();
  if (i < places.size * y.width) y.data[((Count)places.data[i / y.width] * y.width) + (i % y.width)] += packed[i];
}

static inline void randomize(View(T) x, ulong state, Index first) {
  const Count i = global_item();
  if (i >= x.size) return;
  const ulong own = splitmix(seed_for_key(state, first + i));
  const Wide fractions = from_parts(fraction_from(splitmix(own)), fraction_from(splitmix(own + splitmix_increment)));
  x.data[i] = to_T(((2 * fractions) - 1) * (is_complex ? M_SQRT2 / 2 : 1));
}

static inline void interleave(Columns v, Block w) {
  const Count i = global_item();
  if (i < w.rows * w.width) w.data[i] = v.data[((i % w.width) * v.stride) + (i / w.width)];
}

static inline void copy_columns(Columns from, Columns to) {
  const Count row = global_item();
  for (int j = 0; row < from.rows && j < from.count; ++j)
    to.data[(j * to.stride) + row] = from.data[(j * from.stride) + row];
}

static inline void scale(global const T* factors, global const T* x, View(T) y) {
  const Count i = global_item();
  if (i < y.size) y.data[i] = product_of(factors[i], x[i]);
}

static inline void divide(Block x, global const T* divisors) {
  const Count i = global_item();
  if (i >= x.rows * x.width) return;
  const Wide divisor = to_Wide(divisors[i / x.width]);
  x.data[i] = is_zero(divisor) ? to_T(0) : to_T(quotient_of(to_Wide(x.data[i]), divisor));
}

static inline void keep_largest(Block x, global T* y) {
  const Count row = global_item();
  if (row >= x.rows) return;
  double largest = real_part(y[row]);
  for (int j = 0; j < x.width; ++j) largest = fmax(largest, magnitude(to_Wide(x.data[(row * x.width) + j])));
  y[row] = to_T(largest);
}

// In the others, each work-group leaves its part of a sum or of a maximum.

static inline void leave_part(double part, global double* parts) {
  if (local_item() == 0) parts[group_number()] = part;
}

static inline void largest_magnitudes(View(T) x, global double* parts, local double* scratch) {
  double largest = 0;
  for (Count i = global_item(); i < x.size; i += item_count())
    largest = larger_or_nan(largest, magnitude(to_Wide(x.data[i])));
  leave_part(group_max(largest, scratch), parts);
}

static inline void longest_rows(CsrView a, global double* parts, local double* scratch) {
  Count longest = 0;
  for (Count row = global_item(); row < a.rows; row += item_count()) longest = max(longest, row_length(a, row));
  leave_part(group_max((double)longest, scratch), parts);
}

static inline void sums_of_squares(View(T) x, double factor, global double* parts, local double* scratch) {
  double sum = 0;
  for (Count i = global_item(); i < x.size; i += item_count()) sum += squared_magnitude(factor * to_Wide(x.data[i]));
  leave_part(group_sum(sum, scratch), parts);
}

static inline double value_of(Coefficient coefficient) {
  return coefficient.on_device != nullptr ? *coefficient.on_device : coefficient.known;
}

static inline void axpby(Coefficient a_re, Coefficient a_im, global const T* x, Coefficient b_re, Coefficient b_im,
                         View(T) y, global double* squares, local double* scratch) {
  const Wide a = from_parts(value_of(a_re), value_of(a_im));
  const Wide b = from_parts(value_of(b_re), value_of(b_im));
  double sum = 0;
  for (Count i = global_item(); i < y.size; i += item_count()) {
    const T result = to_T(product_of(a, to_Wide(x[i])) + product_of(b, to_Wide(y.data[i])));
    y.data[i] = result;
    sum += squared_magnitude(to_Wide(result));
  }
  sum = group_sum(sum, scratch);
  if (squares != nullptr) leave_part(sum, squares);
}

static inline void inner_product(global const T* x, View(T) y, global double* parts, local Wide* scratch) {
  Wide sum = 0;
  for (Count i = global_item(); i < y.size; i += item_count())
    sum += product_of(conj(to_Wide(x[i])), to_Wide(y.data[i]));
  sum = group_sum(sum, scratch);
  leave_part(real_part(sum), parts);
  if (is_complex) leave_part(imaginary_part(sum), parts + most_partial_sums);
}
