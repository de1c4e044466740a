#include "tests/support/file_makers.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/ranges.h>
#include <zlib.h>

namespace dspmv::test {

template <WideScalar V>
std::string matrix_market_text(Shape shape, const std::vector<Entry<V>>& entries, std::string_view symmetry) {
  std::string text = fmt::format("%%MatrixMarket matrix coordinate {} {}\n{} {} {}\n", name_of(scalar_field<V>),
                                 symmetry, shape.rows, shape.cols, entries.size());
  for (const auto& [row, col, value] : entries) {
    text += fmt::format("{} {} {}\n", row + 1, col + 1, fmt::join(parts_of(std::span(&value, 1)), " "));
  }
  return text;
}

DSPMV_INSTANTIATE_WIDE(matrix_market_text);

std::string npy(std::string_view type, std::string_view shape, const std::string& data, bool is_fortran) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}  \n", type,
                                         is_fortran ? "True" : "False", shape);
  return "\x93NUMPY" + bytes_of<std::uint16_t>(std::vector<Count>{1, std::ssize(header)}) + header + data;
}

std::string packed_up(const Members& members, const char* format, const char* filter) {
  std::string bytes;
  const std::unique_ptr<archive, decltype(&archive_write_free)> out(archive_write_new(), archive_write_free);
  const auto must = [&](la_ssize_t status) {
    if (status < 0) throw failure("the test's archive could not be made: {}", archive_error_string(out.get()));
  };
  const auto append = [](archive* /*out*/, void* text, const void* block, std::size_t size) {
    static_cast<std::string*>(text)->append(static_cast<const char*>(block), size);
    return static_cast<la_ssize_t>(size);
  };
  must(archive_write_set_format_by_name(out.get(), format));
  if (filter != nullptr) must(archive_write_add_filter_by_name(out.get(), filter));
  must(archive_write_set_bytes_in_last_block(out.get(), 1));
  must(archive_write_open(out.get(), &bytes, nullptr, append, nullptr));
  for (const auto& [name, content] : members) {
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), std::ssize(content));
    must(archive_write_header(out.get(), entry.get()));
    must(archive_write_data(out.get(), content.data(), content.size()));
  }
  must(archive_write_close(out.get()));
  return bytes;
}

std::string stored_zip(const Members& members) {
  const auto shorts = [](const std::vector<Count>& numbers) { return bytes_of<std::uint16_t>(numbers); };
  const auto words = [](const std::vector<Count>& numbers) { return bytes_of<std::uint32_t>(numbers); };
  std::string bytes;
  std::string directory;
  for (const auto& [name, content] : members) {
    const auto sum = static_cast<Count>(crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size()));
    const std::string header =
        shorts({20, 0, 0, 0, 0x21}) + words({sum, std::ssize(content), std::ssize(content), std::ssize(name)});
    directory += "PK\1\2" + shorts({20}) + header + shorts({0, 0, 0}) + words({0, std::ssize(bytes)});
    directory += name;
    bytes.append("PK\3\4").append(header).append(name).append(content);
  }
  return bytes + directory + "PK\5\6" + shorts({0, 0, std::ssize(members), std::ssize(members)}) +
         words({std::ssize(directory), std::ssize(bytes)}) + shorts({0});
}

}  // namespace dspmv::test
