// ELL, a work-item for each Pack of a row. A product moves sizeof(T) + 4 bytes per slot, padding included, and x and y.

#include "product.cl"

static inline void multiply_ell(CsrEntries a, Count width, Count stride, Product product, local T* scratch) {
  const Count row = item_in_matrix(product);
  if (row < product.y.rows)
    store_row(product, row, strand_product(a.columns, a.values, row, width * stride, stride, product));
}
