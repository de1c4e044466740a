#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/random.hpp"
#include "io/sources/source.hpp"

namespace dspmv::gen {

bool is_generated(const std::string& name);

/// FILE, of gen:tile:FILE,copies=N.
std::optional<std::string> tiled_file(const std::string& name);

/// gen:KIND:ARGUMENT,FLAG,KEY=NUMBER taken apart. A generator takes what it knows; `describe` refuses the rest.
class Recipe {
 public:
  Recipe(std::string name, std::uint64_t seed);

  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] const std::string& argument() const { return argument_; }
  [[nodiscard]] bool has_phases() const { return has_phases_; }
  [[nodiscard]] Random random(Purpose purpose) const { return random_for(purpose, seed_); }

  /// The argument as positive integers, as many as `form` (such as NXxNY) has.
  [[nodiscard]] std::vector<Index> sizes(std::string_view form) const;

  bool take_flag(const std::string& flag);

  /// A positive integer. Without a fallback it must be there.
  Count take_number(const std::string& key, std::optional<Count> fallback);

  /// A finite number, or a fraction such as 1/3.
  double take_real(const std::string& key, double fallback);

  /// Call it last.
  [[nodiscard]] MatrixSource::Description describe(Shape shape, double entries, Repeats repeats) const;

  /// Multiplies, and refuses a product that no index could hold.
  [[nodiscard]] Index product(std::initializer_list<Index> factors) const;

  [[nodiscard]] Error error(std::string_view problem) const { return bad_input("{}: {}", name_, problem); }

 private:
  std::string name_;
  std::uint64_t seed_;
  std::string kind_;
  std::string argument_;
  std::map<std::string, std::optional<std::string>> options_;
  bool has_phases_ = false;
};

}  // namespace dspmv::gen
