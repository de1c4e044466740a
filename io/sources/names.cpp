#include "io/sources/names.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <utility>

#include "core/text.hpp"

namespace dspmv {

std::vector<std::string> words_of(std::string_view name) {
  std::vector<std::string> words;
  for (unsigned char last = ' '; const unsigned char letter : name) {
    if (std::isalpha(letter) != 0) {
      if (std::isalpha(last) == 0 || (std::isupper(letter) != 0 && std::islower(last) != 0)) words.emplace_back();
      words.back() += static_cast<char>(std::tolower(letter));
    }
    last = letter;
  }
  return words;
}

bool is_among(const std::string& word, std::string_view words) {
  return words.find(" " + word + " ") != std::string_view::npos;
}

bool mentions(std::string_view name, std::string_view words) {
  std::string last;
  return std::ranges::any_of(words_of(name), [&](const std::string& word) {
    return is_among(word, words) || is_among(std::exchange(last, word) + word, words);
  });
}

void refuse_separate_parts(const MatrixSource& matrix, const std::string& array_path) {
  const std::string name = std::filesystem::path(array_path).filename().string();
  if (matrix.field() == Field::complex || !mentions(name, " imag imaginary ")) return;
  throw bad_input(
      "{}: its array {} seems to hold imaginary parts, which dspmv would leave out; save the values as one complex "
      "array, or remove that one",
      matrix.name(), printable(name));
}

}  // namespace dspmv
