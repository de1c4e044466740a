#include "io/packed/number_writer.hpp"

#include "core/threads.hpp"
#include "io/packed/packed.hpp"

namespace dspmv {

template <typename Stored, typename Given>
Count NumberWriter::write(Count offset, std::span<const Given> numbers) {
  constexpr Count chunk = Count{1} << 18U;
  const auto write_chunk = [&](const Task& task) {
    const Count at = task.index * chunk;
    UninitializedVector<Stored> buffer(std::min(chunk, std::ssize(numbers) - at));
    for (Count k = at; Stored & stored : buffer) stored = in_order(static_cast<Stored>(numbers[k++]), order_);
    task.in_order([&] { file_.write(offset + (at * size_of<Stored>), std::as_bytes(std::span(buffer))); });
  };
  parallel_for(ceil_div(std::ssize(numbers), chunk), write_chunk, 1);
  return offset + (std::ssize(numbers) * size_of<Stored>);
}

template Count NumberWriter::write<float>(Count, std::span<const float>);
template Count NumberWriter::write<float>(Count, std::span<const double>);
template Count NumberWriter::write<double>(Count, std::span<const double>);

Count NumberWriter::write_text(Count offset, std::string_view text) {
  file_.write(offset, std::as_bytes(std::span(text)));
  return offset + std::ssize(text);
}

Count NumberWriter::write_integers(Count offset, std::span<const Index> integers, Count bytes) {
  return bytes == size_of<Index> ? write<Index>(offset, integers) : write<std::int32_t>(offset, integers);
}

void NumberWriter::close() {
  collectively(comm_, [&] { file_.close(); });
}

}  // namespace dspmv
