#pragma once

// The functions of kernels/ take the structs that the other back ends' kernels take. A kernel of OpenCL 1.2 takes no
// struct with a pointer in it, so each argument is taken apart here, and a generated kernel puts it together again.

#include <string>
#include <tuple>
#include <type_traits>
#include <typeinfo>

#include "device/csr/indices.hpp"
#include "device/dense_kernels.hpp"
#include "device/opencl/memory.hpp"

namespace dspmv::opencl {

/// So many elements of local memory for each work-group. The function gets a pointer to them.
template <typename Element>
struct LocalArray {
  Count size;
};

/// Without its namespaces and template arguments.
std::string plain_name(const std::type_info& type);

/// As OpenCL C calls it.
template <typename Type>
std::string type_name() {
  using Plain = std::remove_const_t<Type>;
  if constexpr (Scalar<Plain>) {
    return by_type<Plain>("float", "double", "float2", "double2");
  } else if constexpr (std::same_as<Plain, bool>) {
    return "bool";
  } else if constexpr (std::integral<Plain>) {
    constexpr std::array names{"char", "short", "int", "long"};
    return std::string(std::is_signed_v<Plain> ? "" : "u") + names[std::bit_width(sizeof(Plain)) - 1];
  } else if constexpr (requires(Plain view) {
                         requires std::same_as<Plain, View<std::remove_pointer_t<decltype(view.data)>>>;
                       }) {
    return "View(" + type_name<std::remove_pointer_t<decltype(Plain::data)>>() + ")";
  } else {
    return plain_name(typeid(Plain));
  }
}

struct Any {
  template <typename Type>
  operator Type() const;  // NOLINT(google-explicit-constructor): that is its purpose
};

/// Of an aggregate, the most of these initialisers that it takes.
template <typename Struct, typename First, typename... Others>
constexpr int count_members() {
  if constexpr (requires { Struct{First(), Others()...}; }) {
    return 1 + sizeof...(Others);
  } else {
    return count_members<Struct, Others...>();
  }
}

template <typename Struct>
  requires std::is_aggregate_v<Struct>
auto members_of(const Struct& whole) {
  // clang-format off
  constexpr int count = count_members<Struct, Any, Any, Any, Any, Any, Any>();
  if constexpr (count == 2) { const auto& [a, b] = whole;             return std::tie(a, b); }
  if constexpr (count == 3) { const auto& [a, b, c] = whole;          return std::tie(a, b, c); }
  if constexpr (count == 4) { const auto& [a, b, c, d] = whole;       return std::tie(a, b, c, d); }
  if constexpr (count == 5) { const auto& [a, b, c, d, e] = whole;    return std::tie(a, b, c, d, e); }
  if constexpr (count == 6) { const auto& [a, b, c, d, e, f] = whole; return std::tie(a, b, c, d, e, f); }
  // clang-format on
}

inline auto members_of(const Indices& indices) {
  const auto& [data, size, is_wide, is_signed, map] = indices;
  return std::tie(data, size, is_wide, is_signed, map);
}

inline auto members_of(const Coefficient<double>& coefficient) {
  return std::tie(coefficient.constant, coefficient.on_device);
}

template <typename T>
auto members_of(const Block<T>& block) {
  return std::tie(block.data, block.rows, block.width);
}

/// Calls `visitor.take` for each number, pointer and LocalArray, with `open` and `close` around those of a struct.
template <typename Argument>
void take_apart(const Argument& argument, auto& visitor) {
  if constexpr (requires { visitor.take(argument); }) {
    visitor.take(argument);
  } else {
    visitor.open();
    std::apply([&](const auto&... members) { (take_apart(members, visitor), ...); }, members_of(argument));
    visitor.close();
  }
}

template <typename Type>
concept PlainValue = Scalar<Type> || std::integral<Type> || std::is_enum_v<Type>;

/// Writes the kernel that calls a function with such arguments.
class KernelWriter {
 public:
  template <typename Argument>
  void add(const Argument& argument) {
    if constexpr (!requires { take(argument); }) arguments_ += '(' + type_name<Argument>() + ')';
    take_apart(argument, *this);
  }

  template <PlainValue Value>
  void take(const Value& /*value*/) {
    add_value(std::same_as<Value, bool> ? "uchar" : type_name<Value>());
  }
  template <typename Element>
  void take(Element* /*pointer*/) {
    add_pointer(type_name<Element>());
  }
  template <typename Element>
  void take(LocalArray<Element> /*array*/) {
    add_local_array(type_name<Element>());
  }
  void open() { arguments_ += '{'; }
  void close() { arguments_ += "}, "; }

  /// It has the name of the function, with _kernel after it.
  [[nodiscard]] std::string kernel_calling(std::string_view function) const;

 private:
  void add_value(const std::string& type);
  void add_local_array(const std::string& element_type);
  void add_pointer(const std::string& element_type);

  int count_ = 0;
  std::string parameters_;
  std::string arguments_;
};

/// Gives that kernel its arguments.
class ArgumentSetter {
 public:
  ArgumentSetter(cl_kernel kernel, const Memory& memory) : kernel_(kernel), memory_(memory) {}

  template <PlainValue Value>
  void take(const Value& value) {
    set(sizeof(value), &value);
  }
  template <typename Element>
  void take(Element* pointer) {
    const Location location = memory_.locate(pointer);
    set(sizeof(cl_mem), static_cast<const void*>(&location.buffer));
    take(location.offset);
  }
  template <typename Element>
  void take(LocalArray<Element> array) {
    set(array.size * sizeof(Element), nullptr);
  }
  static void open() {}
  static void close() {}

 private:
  void set(std::size_t bytes, const void* value) {
    check(clSetKernelArg(kernel_, next_++, bytes, value), "passing an argument to a kernel");
  }

  cl_kernel kernel_;
  const Memory& memory_;
  cl_uint next_ = 0;
};

}  // namespace dspmv::opencl
