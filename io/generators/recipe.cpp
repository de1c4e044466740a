#include "io/generators/recipe.hpp"

#include "core/text.hpp"

namespace dspmv::gen {
namespace {

constexpr std::string_view prefix = "gen:";
constexpr std::string_view tile_prefix = "gen:tile:";
constexpr Index largest_size = Index{1} << 48U;

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

}  // namespace

bool is_generated(const std::string& name) {
  return name.starts_with(prefix);
}

std::optional<std::string> tiled_file(const std::string& name) {
  if (!name.starts_with(tile_prefix)) return std::nullopt;
  std::string file = name.substr(0, name.rfind(",copies=")).substr(tile_prefix.size());  // it may have commas too
  if (constexpr std::string_view flag = ",phases"; file.ends_with(flag)) file.resize(file.size() - flag.size());
  return file;
}

Recipe::Recipe(std::string name, std::uint64_t seed) : name_(std::move(name)), seed_(seed) {
  const std::size_t colon = name_.find(':', prefix.size());
  if (colon == std::string::npos) throw error("a generated matrix is gen:KIND:SIZE, such as gen:poisson5:1000x1000");
  kind_ = name_.substr(prefix.size(), colon - prefix.size());
  const std::string rest = name_.substr(colon + 1);
  argument_ = tiled_file(name_).value_or(split(rest, ',').front());
  if (argument_.size() == rest.size()) return;
  for (const std::string& option : split(rest.substr(argument_.size() + 1), ',')) {
    const std::size_t equals = option.find('=');
    const auto [place, is_new] = options_.try_emplace(option.substr(0, equals));
    if (!is_new) throw error(fmt::format("{} is given twice", excerpt(place->first)));
    if (equals != std::string::npos) place->second = option.substr(equals + 1);
  }
  has_phases_ = take_flag("phases");
}

std::vector<Index> Recipe::sizes(std::string_view form) const {
  std::vector<Index> sizes;
  for (const std::string& part : split(argument_, 'x')) sizes.push_back(product({parse_integer(part).value_or(0)}));
  if (sizes.size() != split(form, 'x').size() || std::ranges::min(sizes) < 1) {
    throw error(fmt::format("the size must be {}, in positive whole numbers", form));
  }
  return sizes;
}

bool Recipe::take_flag(const std::string& flag) {
  const auto option = options_.extract(flag);
  if (option && option.mapped()) throw error(fmt::format("'{}' takes no value", flag));
  return !option.empty();
}

Count Recipe::take_number(const std::string& key, std::optional<Count> fallback) {
  const auto option = options_.extract(key);
  const Count number = option ? parse_integer(option.mapped().value_or("")).value_or(0) : fallback.value_or(0);
  if (number < 1) throw error(fmt::format("needs ',{}=N', with a positive whole number", key));
  return product({number});
}

double Recipe::take_real(const std::string& key, double fallback) {
  const auto option = options_.extract(key);
  if (!option) return fallback;
  const std::vector<std::string> terms = split(option.mapped().value_or(""), '/');
  double number = parse_real(terms.front()).value_or(NAN);
  if (terms.size() > 1) number /= parse_real(terms.back()).value_or(NAN);
  if (terms.size() > 2 || !std::isfinite(number)) {
    throw error(fmt::format("needs ',{}=X', with a finite number or a fraction such as 1/3", key));
  }
  return number;
}

Index Recipe::product(std::initializer_list<Index> factors) const {
  Index product = 1;
  for (const Index factor : factors) {
    if (factor > 0 && product > largest_size / factor) throw error("is too large: sizes end at 2^48");
    product *= factor;
  }
  return product;
}

MatrixSource::Description Recipe::describe(Shape shape, double entries, Repeats repeats) const {
  if (!options_.empty()) throw error(fmt::format("{} has no option {}", kind_, excerpt(options_.begin()->first)));
  return {name_, shape, entries, repeats};
}

}  // namespace dspmv::gen
