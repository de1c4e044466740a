#pragma once

#include "device/buffer.hpp"
#include "device/opencl/queue.hpp"

namespace dspmv::opencl {

/// Replaces each element by the sum of those before it. An element is an integer, or a struct of equal ones.
template <typename Element>
void exclusive_scan(Queue& queue, View<Element> elements) {  // NOLINT(misc-no-recursion): each level is far shorter
  static_assert(std::has_unique_object_representations_v<Element>);
  using Number = std::conditional_t<alignof(Element) == sizeof(int), int, Count>;
  constexpr int numbers = size_of<Element> / size_of<Number>;
  constexpr int per_item = 8;
  static const std::string definitions =
      define("Summand", type_name<Number>() + (numbers == 1 ? "" : std::to_string(numbers))) +
      define("per_item", per_item);
  const Grid grid = grid_for(ceil_div(elements.size, per_item));
  const LocalArray<Element> scratch{usual_group};
  Buffer<Element> sums(queue.device(), grid.groups > 1 ? grid.groups : 0);
  if (grid.groups > 1) {
    queue.run<double>({"scan", "sum_tiles", definitions}, grid, elements.data, elements.size, sums.data(), scratch);
    exclusive_scan(queue, sums.view());
  }
  queue.run<double>({"scan", "scan_tiles", definitions}, grid, elements.data, elements.size, sums.data(), scratch);
}

/// A stable sort by the lowest `bits` of keys that are not negative. Returns the places that they came from. It takes
/// as much memory again as the keys and those.
template <std::integral Place, std::integral Key>
Buffer<Place> sort_keys(Queue& queue, Buffer<Key>& keys, int bits, bool returns_places = true) {
  constexpr int digit_bits = 4;
  constexpr int digits = 1 << digit_bits;
  constexpr int per_item = 8;
  static const std::string definitions = define("Key", type_name<Key>()) + define("Place", type_name<Place>()) +
                                         define("digits", digits) + define("per_item", per_item);
  Device& device = queue.device();
  const Count size = keys.size();
  const Grid grid = grid_for(ceil_div(size, per_item));
  Buffer<Count> starts(device, grid.groups * digits);
  Buffer<Place> places;  // each key is in its own as yet
  for (int shift = 0; shift < std::max(1, bits); shift += digit_bits) {
    queue.run<double>({"sort", "count_digits", definitions}, grid, keys.data(), size, shift, starts.data(),
                      LocalArray<int>{digits});
    exclusive_scan(queue, starts.view());
    Buffer<Key> sorted_keys(device, size);
    Buffer<Place> sorted_places(device, returns_places ? size : 0);
    queue.run<double>({"sort", "move_by_digit", definitions}, grid, keys.data(), places.data(), size, shift,
                      starts.data(), sorted_keys.data(), sorted_places.data(),
                      LocalArray<int>{Count{digits} * usual_group}, LocalArray<int>{usual_group});
    keys = std::move(sorted_keys);
    places = std::move(sorted_places);
  }
  return places;
}

}  // namespace dspmv::opencl
