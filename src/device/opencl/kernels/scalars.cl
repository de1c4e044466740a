// What core/scalar.hpp and its neighbours give to C++. The host defines T, Real, Wide, is_complex and
// is_single_precision. A complex number is a vector of two.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define Count long
#define Index long
#define LocalIndex int
#define byte uchar
#define uint8_t uchar
#define uint16_t ushort
#define int32_t int
#define uint32_t uint
#define uint64_t ulong
#define nullptr 0

#define cast(Type, value) ((Type)(value))
#define JOIN_EXPANDED(first, second) first##second
#define JOIN(first, second) JOIN_EXPANDED(first, second)
#define OVERLOADED static inline __attribute__((overloadable))

#if is_complex
#define real_part(z) ((z).x)
#define imaginary_part(z) ((z).y)
#define from_parts(re, im) ((Wide)((re), (im)))

// clang-format off
#define DEFINE_ARITHMETIC(Type, Part, name)                                                           \
  OVERLOADED Type conj(Type z) { return (Type)(z.x, -z.y); }                                          \
  OVERLOADED Type product_of(Type a, Type b) { return (a.x * b) + (a.y * (Type)(-b.y, b.x)); }        \
  OVERLOADED Type name(float2 z) { return JOIN(convert_, Type)(z); }                                  \
  OVERLOADED Type name(double2 z) { return JOIN(convert_, Type)(z); }                                 \
  OVERLOADED Type name(double real) { return (Type)((Part)real, (Part)0); }
// clang-format on

DEFINE_ARITHMETIC(Wide, double, to_Wide)
#if is_single_precision
DEFINE_ARITHMETIC(T, float, to_T)
#else
#define to_T to_Wide
#endif

#else
#define real_part(x) (x)
#define imaginary_part(x) ((Real)0)
#define from_parts(re, im) (re)
#define conj(x) (x)
#define product_of(a, b) ((a) * (b))
#define to_Wide(x) ((Wide)(x))
#define to_T(x) ((T)(x))
#endif

#define is_zero(x) (real_part(x) == 0 && imaginary_part(x) == 0)

static inline double squared_magnitude(Wide x) {
  return real_part(product_of(conj(x), x));
}

/// |x|. It overflows and underflows only if the result does, and a NaN in either part survives.
static inline double magnitude(Wide x) {
  if (!is_complex) return fabs(real_part(x));
  const double square = squared_magnitude(x);
  const bool needs_scaling = (square < 0x1p-960 && !is_zero(x)) || square > 0x1p960;
  return needs_scaling ? hypot(real_part(x), (double)imaginary_part(x)) : sqrt(square);
}

static inline bool is_finite(T x) {
  return isfinite((Real)magnitude(to_Wide(x)));
}

/// Of a sparse product. The halves of its imaginary part are rounded alike, so that A^H A is Hermitian to the last bit.
static inline T term_of(T a, T b) {
#if is_complex
  return (T)(fma(a.x, b.x, -(a.y * b.y)), fma(a.x, b.y, (Real)0) + fma(a.y, b.x, (Real)0));
#else
  return a * b;
#endif
}

/// By Smith's method, which squares nothing.
static inline Wide quotient_of(Wide a, Wide b) {
  const double re = real_part(b);
  const double im = imaginary_part(b);
  if (im == 0) return a / re;
  if (fabs(re) >= fabs(im)) return product_of(a, from_parts(1.0, -im / re)) / (re + (im * (im / re)));
  return product_of(a, from_parts(re / im, -1.0)) / ((re * (re / im)) + im);
}

static inline T scaled_keeping_nonzero(T value, double factor) {
  const T scaled = to_T(to_Wide(value) * factor);
  if (!is_zero(scaled)) return scaled;
  return value == (T)0 ? scaled : nextafter((T)0, value);
}

OVERLOADED uint bits_of(float x) {
  return as_uint(x);
}

OVERLOADED ulong bits_of(double x) {
  return as_ulong(x);
}

#define double_from_bits as_double

static inline bool have_same_bits(T a, T b) {
  return bits_of(real_part(a)) == bits_of(real_part(b)) && bits_of(imaginary_part(a)) == bits_of(imaginary_part(b));
}

static inline int count_ones(uint bits) {
  return popcount(bits);
}

static inline int lowest_one(uint bits) {
  return popcount(~bits & (bits - 1));
}
