// pack_size neighbours in a row of a Block, which move in one piece.

typedef struct __attribute__((aligned(sizeof(T) * pack_size < 16 ? sizeof(T) * pack_size : 16))) {
  T at[pack_size];
} Pack;

#define FOR_EACH_IN_PACK(j) _Pragma("unroll") for (int j = 0; j < pack_size; ++j)

static inline Pack zero_pack(void) {
  Pack pack;
  FOR_EACH_IN_PACK(j) pack.at[j] = 0;
  return pack;
}

/// sum + factor x
static inline Pack add_multiple(Pack sum, T factor, Pack x) {
  FOR_EACH_IN_PACK(j) sum.at[j] += product_of(factor, x.at[j]);
  return sum;
}
