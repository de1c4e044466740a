// The product with slices. It is written once as loops over the lanes, and compiled for each instruction set.

#include "device/cpu/sell/product.hpp"

#include <array>
#include <cstring>

#include "device/cpu/sell/fetch.hpp"

namespace dspmv::cpu {
namespace {

using sell::lanes;

template <typename V>
using Lanewise = std::array<V, sell::lanes>;

/// Neighbouring elements as one operand of an instruction.
template <Scalar T, int size>
struct Register {
  using Type [[gnu::vector_size(sizeof(T) * size)]] = T;
  using InArray [[gnu::vector_size(sizeof(T) * size), gnu::aligned(sizeof(T)), gnu::may_alias]] = T;

  static InArray& at(T& first) { return reinterpret_cast<InArray&>(first); }
  static const InArray& at(const T& first) { return reinterpret_cast<const InArray&>(first); }
};

struct PlainLoads {
  static auto once(const auto* address) { return *address; }
  static auto shared(const auto* address) { return *address; }
};

template <typename Reader>
void decode_columns(const Reader& reader, Lanewise<LocalIndex>& columns) {
  for (int lane = 0; lane < lanes; ++lane) columns[lane] = Reader::column(reader.load(lane), lane);
}

/// Asks for what lies some way after a step's elements. It may be past their end, where a prefetch does nothing.
template <int size, int bytes_ahead, typename Element>
void prefetch_after(const Element* elements) {
  constexpr int line = 64;
  for (int byte = 0; byte < size * int{sizeof(Element)}; byte += line) {
    __builtin_prefetch(reinterpret_cast<const std::byte*>(elements) + bytes_ahead + byte);
  }
}

/// The processor's own prefetcher falls behind on these.
template <typename Reader, Scalar T>
void prefetch_streams(const Reader& reader, View<const T> x) {
  if constexpr (Reader::value_encoding == sell::ValueEncoding::plain) {
    prefetch_after<Reader::block * lanes, 2048>(reader.values());
  } else if constexpr (Reader::value_encoding == sell::ValueEncoding::coded) {
    prefetch_after<2 * lanes, 1024>(reader.codes());  // twice a step's, to cover the rest of the record too
  }
  if constexpr (Reader::indexing == sell::Indexing::run) {
    prefetch_after<lanes, 1024>(x.data + reader.load(0).run.base);
  } else {
    prefetch_after<lanes, 1024>(reader.indices());
  }
}

/// Calls use(fetch) with the quickest way to get a step's elements of x. fetch(lane, j, out) fills a register with
/// those of the lanes from `lane` on, for the j-th column of their blocks.
template <typename Fetch, Scalar T, typename Reader>
void with_factors(const Reader& reader, View<const T> x, const auto& use) {
  const sell::Run run = reader.load(0).run;
  if constexpr (Reader::indexing == sell::Indexing::run) {
    use([&](int lane, int j, auto& out) { Fetch::run(x.data + j, run, lane, out); });
  } else if (!Fetch::has_gather && !Fetch::any_waits(reader.indices())) {
    // Undecoded, an element takes just two loads, so that many can be on their way. Offsets count from the diagonal
    // base + lane, and full indices have neither.
    constexpr int diagonal = Reader::indexing == sell::Indexing::full ? 0 : 1;
    const T* base = x.data + run.base;
    use([&](int lane, int j, auto& out) {
      load_singly(out, [&](Count i) { return (base + j + (diagonal * (lane + i)))[reader.indices()[lane + i]]; });
    });
  } else {
    alignas(64) Lanewise<LocalIndex> columns;
    decode_columns(reader, columns);
    use([&](int lane, int j, auto& out) {
      Fetch::template gather<Reader::indexing == sell::Indexing::offset8>(x.slice({j, x.size}), &columns[lane], out);
    });
  }
}

/// The same for its values.
template <typename Fetch, Scalar T, typename Reader>
void with_values(const Reader& reader, const auto& use) {
  const auto use_one = [&](T value) {
    use([=](int /*lane*/, int /*j*/, auto& out) { load_singly(out, [=](Count /*i*/) { return value; }); });
  };
  if constexpr (Reader::value_encoding == sell::ValueEncoding::plain) {
    use([&](int lane, int j, auto& out) { std::memcpy(&out, reader.values() + (j * lanes) + lane, sizeof(out)); });
  } else if constexpr (Reader::value_encoding == sell::ValueEncoding::constant) {
    use_one(*reader.table());
  } else {
    const T* table = reader.table();
    const sell::Code* codes = reader.codes();
    if constexpr (Reader::indexing == sell::Indexing::run) {
      // In a lattice model, often only the main diagonal varies.
      const unsigned mask = reader.load(0).run.mask;
      const sell::Code code = codes[lowest_one(mask)];
      if ((mask & ~Fetch::lanes_with(codes, code)) == 0) return use_one(table[code]);
    }
    if constexpr (Fetch::has_permutation) {
      constexpr int near = Fetch::template near<T>;
      static_assert(near * sizeof(T) <= sell::record_margin);
      if (Fetch::template are_below<near>(codes)) {
        return use([&](int lane, int /*j*/, auto& out) { Fetch::look_up_near(table, codes + lane, out); });
      }
    }
    use([&](int lane, int /*j*/, auto& out) { load_singly(out, [&](Count i) { return table[codes[lane + i]]; }); });
  }
}

/// For one vector, the lanes go side by side in registers. Only unrolled loops over those keep the sums out of memory,
/// where each step would wait for the stores of the one before. AVX2 has too few to hold a whole step beside them.
template <typename Fetch, Scalar T, typename Reader>
void add_steps(Reader reader, int steps, View<const T> x, Lanewise<T>& result) {
  constexpr int width = Fetch::register_bytes / sizeof(T);
  using Lanes = Register<T, width>;
  typename Lanes::Type sums[lanes / width] = {};  // NOLINT(modernize-avoid-c-arrays): a template drops its attributes
  const auto add_step = [&](const auto& fetch_factors, const auto& fetch_values) {
#pragma GCC unroll 16
    for (int lane = 0; lane < lanes; lane += width) {
#pragma GCC unroll 3
      for (int j = 0; j < Reader::block; ++j) {
        // GCC aligns the type only for the default instruction set.
        alignas(Fetch::register_bytes) typename Lanes::Type factors{};
        alignas(Fetch::register_bytes) typename Lanes::Type values{};
        fetch_factors(lane, j, factors);
        fetch_values(lane, j, values);
        sums[lane / width] += values * factors;
      }
    }
  };
  for (; steps > 0; --steps, reader.advance(1)) {
    prefetch_streams(reader, x);
    with_factors<Fetch>(reader, x, [&](const auto& factors) {
      with_values<Fetch, T>(reader, [&](const auto& values) { add_step(factors, values); });
    });
  }
#pragma GCC unroll 16
  for (int lane = 0; lane < lanes; lane += width) Lanes::at(result[lane]) = sums[lane / width];
}

/// sum += value x, with the real numbers of a Pack side by side in registers.
template <Scalar T, int size>
void add_product(Pack<T, size>& sum, T value, const Pack<T, size>& x) {
  using Parts = Register<Real<T>, size * parts_in<T>>;
  auto& sums = Parts::at(reinterpret_cast<Real<T>&>(sum));
  const auto& parts = Parts::at(reinterpret_cast<const Real<T>&>(x));
  if constexpr (is_complex<T>) {
    [&]<int... i>(std::integer_sequence<int, i...>) {
      const typename Parts::Type signs{(i % 2 == 0 ? -1 : 1)...};
      sums += (value.re * parts) + (value.im * signs * __builtin_shufflevector(parts, parts, (i ^ 1)...));
    }(std::make_integer_sequence<int, 2 * size>());
  } else {
    sums += value * parts;
  }
}

/// For a Pack of a block, or a complex number, its parts do.
template <Scalar T, int size, typename Reader>
void add_steps(Reader reader, int steps, const Operands<T, size> source, Lanewise<Pack<T, size>>& sums) {
  const auto add = [&](int lane, LocalIndex column) {
    const auto stored = reader.load(lane);
    for (int j = 0; j < Reader::block; ++j) {
      add_product(sums[lane], reader.value(stored, j), source.x_at(column + j));
    }
  };
  for (; steps > 0; --steps, reader.advance(1)) {
    if constexpr (is_complex<T> && Reader::value_encoding == sell::ValueEncoding::plain) {
      prefetch_after<Reader::block * lanes, 4096>(reader.values());
    }
    if constexpr (Reader::indexing == sell::Indexing::run) {
      const sell::Run run = reader.load(0).run;
      for (unsigned left = run.mask; left != 0; left &= left - 1) add(lowest_one(left), run.base + lowest_one(left));
    } else {
      alignas(64) Lanewise<LocalIndex> columns;
      decode_columns(reader, columns);
      for (int lane = 0; lane < lanes; ++lane) {
        if (columns[lane] != no_column) add(lane, columns[lane]);
      }
    }
  }
}

/// `sum_of(lane)` goes where the slice says.
template <Scalar T, int size>
void store(const sell::Arrays<T>& a, const sell::Slice& slice, const Operands<T, size> operands,
           Pack<T, size>* piece_sums, const auto& sum_of) {
  if (slice.placement == sell::RowPlacement::piece) {
    // By halves: in one chain, the roundings of equal terms would all go one way.
    Lanewise<Pack<T, size>> sums;
    for (int lane = 0; lane < lanes; ++lane) sums[lane] = sum_of(lane);
    for (int half = lanes / 2; half > 0; half /= 2) {
      for (int lane = 0; lane < half; ++lane) sums[lane] += sums[lane + half];
    }
    piece_sums[Count{slice.target} * operands.packs] = sums[0];
  } else if (slice.placement == sell::RowPlacement::in_order && a.rows - slice.target >= lanes) {
    for (int lane = 0; lane < lanes; ++lane) operands.store(slice.target + lane, sum_of(lane));
  } else {
    for (int lane = 0; lane < lanes; ++lane) {
      if (const Count row = Count{slice.target} + row_offset(a, slice, lane); row < a.rows) {
        operands.store(row, sum_of(lane));
      }
    }
  }
}

template <typename Fetch, Scalar T>
void multiply_vector(const sell::Arrays<T>& a, const sell::Product<T>& product) {
  Operands<T, 1> operands(product.x, product.y, product.epilogue);
  operands.packs = 1;  // so that the compiler knows it
  for (const sell::Slice slice : std::span(a.slices, a.slice_count)) {
    alignas(64) Lanewise<T> sums;
    sell::with_reader<PlainLoads>(
        a, slice, [&](const auto& reader) { add_steps<Fetch>(reader, slice.steps, product.source.elements(), sums); });
    store(a, slice, operands, reinterpret_cast<Pack<T, 1>*>(product.piece_sums),
          [&](int lane) { return Pack<T, 1>{sums[lane]}; });
  }
}

/// A slice serves each Pack in turn, so that it comes from memory once.
template <int size, Scalar T>
void multiply_block(const sell::Arrays<T>& a, const sell::Product<T>& product) {
  for (const sell::Slice slice : std::span(a.slices, a.slice_count)) {
    Operands<T, size> operands(product.x, product.y, product.epilogue);
    Operands<T, size> source(product.source, product.y, {});
    for (int pack = 0; pack < operands.packs; ++pack, operands.select(1), source.select(1)) {
      Lanewise<Pack<T, size>> sums{};
      sell::with_reader<PlainLoads>(a, slice,
                                    [&](const auto& reader) { add_steps(reader, slice.steps, source, sums); });
      store(a, slice, operands, reinterpret_cast<Pack<T, size>*>(product.piece_sums) + pack,
            [&](int lane) { return sums[lane]; });
    }
  }
}

/// For anything but one real vector.
template <Scalar T>
void multiply_packs(const sell::Arrays<T>& a, const sell::Product<T>& product) {
  if constexpr (RealScalar<T>) {
    if (product.x.width == 2) return multiply_block<2>(a, product);  // a complex vector
  }
  with_pack_size<block_width / parts_in<T>>(product.x.width, [&](auto size) { multiply_block<size()>(a, product); });
}

#ifdef __x86_64__
// Flattened, so that all they call is compiled for their target, and no shared function is.
template <Scalar T>
[[DSPMV_AVX2, gnu::flatten]] void multiply_packs_avx2(const sell::Arrays<T>& a, const sell::Product<T>& product) {
  multiply_packs(a, product);  // which would not fill wider registers
}

template <Scalar T>
[[DSPMV_AVX2, gnu::flatten]] void multiply_vector_avx2(const sell::Arrays<T>& a, const sell::Product<T>& product) {
  multiply_vector<Avx2Fetch>(a, product);
}

template <Scalar T>
[[DSPMV_AVX512, gnu::flatten]] void multiply_vector_avx512(const sell::Arrays<T>& a, const sell::Product<T>& product) {
  multiply_vector<Avx512Fetch>(a, product);
}
#endif

template <RealScalar T>
void multiply_real_vector([[maybe_unused]] Simd simd, const sell::Arrays<T>& a, const sell::Product<T>& product) {
#ifdef __x86_64__
  if (simd == Simd::avx512) return multiply_vector_avx512(a, product);
  if (simd == Simd::avx2) return multiply_vector_avx2(a, product);
#endif
  multiply_vector<ScalarFetch>(a, product);
}

}  // namespace

template <Scalar T>
void multiply_slices([[maybe_unused]] Simd simd, const sell::Arrays<T>& a, const sell::Product<T>& product) {
  if constexpr (RealScalar<T>) {
    if (product.x.width == 1) return multiply_real_vector(simd, a, product);
  }
#ifdef __x86_64__
  if (simd >= Simd::avx2) return multiply_packs_avx2(a, product);
#endif
  multiply_packs(a, product);
}

DSPMV_INSTANTIATE(multiply_slices);

}  // namespace dspmv::cpu
