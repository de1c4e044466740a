#pragma once

#include <complex>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "core/error.hpp"
#include "core/types.hpp"

namespace dspmv {

/// The numbers of each field, by its name. Those of a member begin with the member's, as in "space.filter.degree".
using FieldValues = std::map<std::string, std::vector<double>>;

/// Turns a state into named numbers, or back. A class names its fields once for both ways:
///
///     void list_fields(auto& visit) { visit("degree", degree_, "radius", radius_); }
///
/// The names and the values of enumerations are part of the checkpoint's format. A field may be added at any time,
/// since one that was not saved keeps its value.
class Fields {
 public:
  static FieldValues pack(auto&... fields) {
    Fields packer;
    packer(fields...);
    return std::move(packer.packed_);
  }

  /// Returns the name of a saved field that was not read to its end, if there is one.
  static std::optional<std::string> unpack(const FieldValues& saved, auto&... fields) {
    Fields unpacker;
    unpacker.is_packing_ = false;
    unpacker.unread_.insert(saved.begin(), saved.end());
    unpacker(fields...);
    for (const auto& [name, numbers] : unpacker.unread_) {
      if (!numbers.empty()) return name;
    }
    return std::nullopt;
  }

  /// Names and fields, in turn. A name that comes again adds to its numbers.
  void operator()(const char* name, auto& field, auto&... others) {
    const std::size_t outer = name_.size();
    name_.append(outer == 0 ? "" : ".").append(name);
    visit(field);
    name_.resize(outer);
    if constexpr (sizeof...(others) > 0) (*this)(others...);
  }

  /// A last field without a name takes that of its class.
  void operator()(auto& field) { visit(field); }

 private:
  void visit(double& field) {
    if (is_packing_) packed_[name_].push_back(field);
    if (!unread_.contains(name_)) return;
    std::span<const double>& numbers = unread_[name_];
    if (numbers.empty()) throw SharedError(bad_input("the checkpoint's field '{}' is cut short", name_));
    field = numbers.front();
    numbers = numbers.subspan(1);
  }

  /// As its two parts.
  void visit(std::complex<double>& field) {
    double re = field.real();
    double im = field.imag();
    visit(re);
    visit(im);
    field = {re, im};
  }

  /// Exact below 2^53.
  template <typename Whole>
    requires std::is_integral_v<Whole> || std::is_enum_v<Whole>
  void visit(Whole& field) {
    auto number = static_cast<double>(static_cast<Count>(field));
    visit(number);
    field = static_cast<Whole>(static_cast<Count>(number));
  }

  void visit(std::uint64_t& field) {
    auto high = static_cast<std::uint32_t>(field >> 32U);
    auto low = static_cast<std::uint32_t>(field);
    visit(high);
    visit(low);
    field = (std::uint64_t{high} << 32U) | low;
  }

  /// It takes all the numbers of its name.
  template <typename Number>
    requires std::is_arithmetic_v<Number>
  void visit(std::vector<Number>& field) {
    if (is_packing_) packed_.try_emplace(name_);
    if (unread_.contains(name_)) field.resize(unread_[name_].size());
    for (Number& number : field) visit(number);
  }

  /// As a list of one number, or of none.
  template <typename Number>
  void visit(std::optional<Number>& field) {
    if (is_packing_) packed_.try_emplace(name_);
    if (unread_.contains(name_)) field = unread_[name_].empty() ? std::nullopt : std::optional(Number{});
    if (field) visit(*field);
  }

  template <typename State>
    requires requires(State& state, Fields& fields) { state.list_fields(fields); }
  void visit(State& field) {
    field.list_fields(*this);
  }

  bool is_packing_ = true;
  std::string name_;
  FieldValues packed_;
  std::map<std::string, std::span<const double>> unread_;
};

}  // namespace dspmv
