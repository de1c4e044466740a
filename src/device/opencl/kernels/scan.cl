// An exclusive scan of Summands. A work-group takes a tile, of which each work-item has per_item neighbours.

static inline Summand sum_of_share(global const Summand* elements, Count size) {
  Summand sum = 0;
  for (Count i = global_item() * per_item; i < min(size, (global_item() + 1) * per_item); ++i) sum += elements[i];
  return sum;
}

static inline void sum_tiles(global const void* elements, Count size, global void* sums, local void* scratch) {
  const Summand mine = sum_of_share((global const Summand*)elements, size);
  const Summand before = group_scan(mine, (local Summand*)scratch);
  if (local_item() == group_size - 1) ((global Summand*)sums)[group_number()] = before + mine;
}

/// `tile_starts` is null if there is only one tile.
static inline void scan_tiles(global void* untyped, Count size, global const void* tile_starts, local void* scratch) {
  global Summand* elements = (global Summand*)untyped;
  Summand sum = group_scan(sum_of_share(elements, size), (local Summand*)scratch);
  if (tile_starts != nullptr) sum += ((global const Summand*)tile_starts)[group_number()];
  for (Count i = global_item() * per_item; i < min(size, (global_item() + 1) * per_item); ++i) {
    const Summand element = elements[i];
    elements[i] = sum;
    sum += element;
  }
}
