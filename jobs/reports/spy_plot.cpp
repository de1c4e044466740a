#include "jobs/reports/spy_plot.hpp"

#include <cmath>

#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace dspmv {
namespace {

/// XML takes neither markup, control characters nor broken UTF-8 as text. The JSON library mends the last.
std::string as_xml_text(const std::string& text) {
  using Json = nlohmann::json;
  const std::string valid = Json::parse(Json(printable(text)).dump(-1, ' ', false, Json::error_handler_t::replace));
  std::string escaped;
  for (const char c : valid) {
    escaped += c == '<' || c == '>' || c == '&' ? fmt::format("&#{};", int{c}) : std::string(1, c);
    // U+FFFE and U+FFFF are no characters, and become U+FFFD.
    if (escaped.ends_with("\xef\xbf\xbe") || escaped.ends_with("\xef\xbf\xbf")) escaped.back() = '\xbd';
  }
  return escaped;
}

}  // namespace

SpyPlot::SpyPlot(Shape shape, Count cells) {
  const auto [rows, cols] = shape;
  const Count square = ceil_div(std::max(rows, cols), cells);
  const auto side = [&](Index size) { return std::max<Count>(1, std::min(square, ceil_div(size, cells / 4))); };
  cell_ = {side(rows), side(cols)};
  grid_ = {ceil_div(rows, cell_.rows), ceil_div(cols, cell_.cols)};
  entries_.resize(grid_.rows * grid_.cols);
}

void SpyPlot::merge(const Comm& comm) {
  entries_ = comm.sum_each(std::move(entries_));
  if (!entries_.empty()) fullest_ = std::ranges::max(entries_);
}

int SpyPlot::shade(Index row, Index col, int darkest) const {
  const Count entries = entries_[row * grid_.cols + col];
  if (entries == 0) return 0;
  if (entries == fullest_) return darkest;
  return 1 + static_cast<int>(std::lround((darkest - 1) * std::log(entries) / std::log(fullest_)));
}

std::vector<std::string> SpyPlot::lines() const {
  constexpr std::string_view shades = " .:+#";
  const std::string edge = "+" + std::string(2 * grid_.cols, '-') + "+";
  std::vector<std::string> lines{edge};
  for (Index row = 0; row < grid_.rows; ++row) {
    std::string line = "|";
    for (Index col = 0; col < grid_.cols; ++col) line.append(2, shades[shade(row, col, shades.size() - 1)]);
    lines.push_back(line + "|");
  }
  lines.push_back(edge);
  return lines;
}

/// A rectangle for each run of cells that have the shade.
std::string SpyPlot::outline_of(int shade_wanted, int darkest) const {
  std::string path;
  for (Index row = 0; row < grid_.rows; ++row) {
    for (Index col = 0, run = 0; col <= grid_.cols; ++col) {
      if (col < grid_.cols && shade(row, col, darkest) == shade_wanted) {
        ++run;
      } else if (run > 0) {
        path += fmt::format("M{0} {1}h{2}v1h-{2}z", col - run, row, run);
        run = 0;
      }
    }
  }
  return path;
}

std::string SpyPlot::svg(const std::vector<std::string>& caption) const {
  constexpr int darkest = 8;
  constexpr Count side = 768;
  constexpr Count margin = 16;
  constexpr Count line_height = 20;
  const Count scale = side / std::max({Count{1}, grid_.rows, grid_.cols});
  const Count top = margin + line_height * std::ssize(caption);
  std::string svg = fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="14">)"
      "\n"
      R"(<rect width="100%" height="100%" fill="white"/>)"
      "\n",
      side + 2 * margin, top + scale * grid_.rows + margin);
  for (Count y = margin + line_height / 2; const std::string& line : caption) {
    svg += fmt::format("<text x=\"{}\" y=\"{}\">{}</text>\n", margin, y, as_xml_text(line));
    y += line_height;
  }
  svg += fmt::format("<g transform=\"translate({} {}) scale({})\" fill=\"navy\" shape-rendering=\"crispEdges\">\n",
                     margin, top, scale);
  for (int level = 1; level <= darkest; ++level) {
    const std::string outline = outline_of(level, darkest);
    if (!outline.empty()) svg += fmt::format("<path opacity=\"{}\" d=\"{}\"/>\n", (level + 2) / 10.0, outline);
  }
  return svg + fmt::format(
                   "</g>\n<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"none\" stroke=\"gray\"/>\n</svg>\n",
                   margin, top, scale * grid_.cols, scale * grid_.rows);
}

}  // namespace dspmv
