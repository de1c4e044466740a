// Gram-Schmidt and rotation of a tall basis V. A work-item holds the sums for tile_columns of its columns.

#include "pack.cl"

#define FOR_EACH_IN_TILE(i) _Pragma("unroll") for (int i = 0; i < tile_columns; ++i)

/// Each chunk of the rows leaves its part of [V W]^H image. Work-groups with the same rows are neighbours, so that all
/// but one find the image in the cache.
static inline void project_chunks(Columns v, Block w, Block image, Count chunks, global Wide* parts,
                                  local Wide* scratch) {
  const int packs = w.width / pack_size;
  const int basis_tiles = (v.count + tile_columns - 1) / tile_columns;
  const int tiles = basis_tiles + ((w.width + tile_columns - 1) / tile_columns);
  const int pack = group_number() % packs;
  const int tile = group_number() / packs % tiles;
  const Count chunk = group_number() / packs / tiles;
  const bool is_of_w = tile >= basis_tiles;
  const int first = (is_of_w ? tile - basis_tiles : tile) * tile_columns;
  const int count = min(tile_columns, (is_of_w ? w.width : v.count) - first);
  const Count column_step = is_of_w ? 1 : v.stride;
  const Count row_step = is_of_w ? w.width : 1;
  global const T* left = (is_of_w ? w.data : v.data) + (first * column_step);

  Wide sums[tile_columns][pack_size];
  FOR_EACH_IN_TILE(i) FOR_EACH_IN_PACK(j) sums[i][j] = 0;
  const Count chunk_rows = ((w.rows / chunks / group_size) + 1) * group_size;
  for (Count row = (chunk * chunk_rows) + local_item(); row < min(w.rows, (chunk + 1) * chunk_rows);
       row += group_size) {
    const Pack right = ((global const Pack*)image.data)[(row * packs) + pack];
    T elements[tile_columns];
    FOR_EACH_IN_TILE(i) elements[i] = left[(min(i, count - 1) * column_step) + (row * row_step)];
    FOR_EACH_IN_TILE(i) FOR_EACH_IN_PACK(j) sums[i][j] += product_of(conj(to_Wide(elements[i])), to_Wide(right.at[j]));
  }

  const int item = local_item();
  const Count first_row = (chunk * (v.count + w.width)) + (is_of_w ? v.count : 0) + first;
  FOR_EACH_IN_PACK(j) {
    FOR_EACH_IN_TILE(i) scratch[(item * tile_columns) + i] = sums[i][j];
    synchronize();
    if (item < count) {
      Wide sum = 0;
      for (int other = 0; other < group_size; ++other) sum += scratch[(other * tile_columns) + item];
      parts[((first_row + item) * w.width) + (pack * pack_size) + j] = sum;
    }
    synchronize();
  }
}

/// A work-group adds up each sum, of which every chunk has left a part.
static inline void add_chunks(global const Wide* parts, Count chunks, View(Wide) sums, local Wide* scratch) {
  Wide sum = 0;
  for (Count chunk = local_item(); chunk < chunks; chunk += group_size)
    sum += parts[(chunk * sums.size) + group_number()];
  sum = group_sum(sum, scratch);
  if (local_item() == 0) sums.data[group_number()] = sum;
}

static inline void factor(BasicProjection projection, double noise) {
  factor_projection(projection, noise, local_item(), group_size);
}

/// W += weight V C, a row for each work-item. If it `divides`, W /= R follows, and W goes to the columns of `copy`.
static inline void update_rows(Columns v, BasicProjection projection, Wide weight, Block w, bool divides,
                               Columns copy) {
  const Count row = global_item();
  if (row >= w.rows) return;
  const int width = w.width;
  global T* own = w.data + (row * width);
  for (int first = 0; first < width; first += pack_size) {
    global const Wide* c = projection.data + first;
    global const Wide* r = c + ((Count)(projection.count + width) * width);
    Wide sums[pack_size];
    FOR_EACH_IN_PACK(j) sums[j] = 0;
#pragma unroll 8
    for (int i = 0; i < v.count; ++i) {
      const Wide element = to_Wide(v.data[(i * v.stride) + row]);
      FOR_EACH_IN_PACK(j) sums[j] += product_of(element, c[(i * width) + j]);
    }
    Pack pack = *(global const Pack*)(own + first);
    FOR_EACH_IN_PACK(j) sums[j] = to_Wide(pack.at[j]) + product_of(weight, sums[j]);
    if (divides) {
      for (int k = 0; k < first; ++k) FOR_EACH_IN_PACK(j) sums[j] -= product_of(to_Wide(own[k]), r[(k * width) + j]);
      FOR_EACH_IN_PACK(j) {
        FOR_EACH_IN_PACK(k) sums[j] -= k < j ? product_of(sums[k], r[((first + k) * width) + j]) : 0;
        const double pivot = real_part(r[((first + j) * width) + j]);
        sums[j] *= pivot == 0 ? 0 : 1 / pivot;  // a column of zeros stays as it is
      }
    }
    FOR_EACH_IN_PACK(j) pack.at[j] = to_T(sums[j]);
    *(global Pack*)(own + first) = pack;
    if (copy.count > 0) FOR_EACH_IN_PACK(j) copy.data[((first + j) * copy.stride) + row] = pack.at[j];
  }
}

/// rotated = V S. Work-groups with the same rows are neighbours.
static inline void rotate_rows(Columns v, global const T* s, Columns rotated) {
  const int tiles = (rotated.count + tile_columns - 1) / tile_columns;
  const int first = group_number() % tiles * tile_columns;
  const Count row = (group_number() / tiles * group_size) + local_item();
  if (row >= v.rows) return;
  T sums[tile_columns];
  FOR_EACH_IN_TILE(j) sums[j] = 0;
#pragma unroll 4
  for (int i = 0; i < v.count; ++i) {
    const T element = v.data[(i * v.stride) + row];
    FOR_EACH_IN_TILE(j) sums[j] += product_of(element, s[((Count)min(first + j, rotated.count - 1) * v.count) + i]);
  }
  FOR_EACH_IN_TILE(j) {
    if (first + j < rotated.count) rotated.data[((first + j) * rotated.stride) + row] = sums[j];
  }
}
