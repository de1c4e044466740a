#pragma once

// The StepExecutor of an OpenCL device. It compiles the text of a step, and never calls its lambda.

#include <optional>

#include "device/executor.hpp"
#include "device/opencl/operations/sort.hpp"
#include "device/sell/lane_loop.hpp"

namespace dspmv::opencl {

/// How the work-items share the calls of a step. In `body`, CAPTURES stands for the arguments that it has captured.
struct StepDriver {
  const char* name;
  const char* parameters;
  const char* body;
  const char* step_result = "void";
};

/// The function of the driver's name, which takes its parameters and then the captures, whose `types` these are.
std::string source_of_step(const StepDriver& driver, std::span<const std::string> types, std::string_view step_text);

template <Scalar T>
class Executor {
 public:
  // These let the lambdas compile. kernels/steps.cl has the ones that run.
  using Lanes = sell::LaneLoop;
  static auto increment(auto& counter) { return counter++; }

  explicit Executor(Queue& queue) : queue_(&queue) {}

  [[nodiscard]] Device& device() const { return queue_->device(); }

  void each(Count size, const auto& step) const { run(each_driver, grid_for(size), step, size); }
  void each_apart(Count size, const auto& step) const { each(size, step); }
  void each_row(CsrView<T> a, const auto& step) const { each(a.rows, step); }

  /// A work-item takes all the lanes of a slice, since no warp is there to share them.
  void each_slice(Count size, const auto& step) const { run(each_driver, grid_for(size, 64), step, size); }

  void each_entry(CsrView<T> a, Range entries, const auto& step) const {
    constexpr StepDriver driver{"each_entry", "CsrView rows_, Range entries_",
                                "const Count k = entries_.begin + global_item();"
                                "if (k < entries_.end) work(CAPTURES, row_of_entry(rows_, k), k);"};
    run(driver, grid_for(entries.size()), step, a, entries);
  }

  [[nodiscard]] std::optional<Count> find_first(Count size, const auto& test) const {
    constexpr StepDriver driver{"find_first", "Count size_, global Count* first_",
                                "const Count i = global_item();"
                                "if (i < size_ && work(CAPTURES, i)) lower_atomically(first_, i);",
                                "bool"};
    Buffer<Count> found(device(), std::vector{size});
    run(driver, grid_for(size), test, size, found.data());
    const Count first = download_one(device(), found.data());
    return first < size ? std::optional(first) : std::nullopt;
  }

  template <typename Element>
  void scan(View<Element> elements) const {
    exclusive_scan(*queue_, elements);
  }

  [[nodiscard]] Buffer<LocalIndex> order_by(Buffer<unsigned> keys, int bits) const {
    return sort_keys<LocalIndex>(*queue_, keys, bits);
  }

  [[nodiscard]] std::vector<Index> distinct(Buffer<Index> indices) const {
    const View<Index> unsorted = indices.view();
    const bool are_wide =
        find_first(unsorted.size, DSPMV_STEP((unsorted), (Count i), { return unsorted.data[i] > Index{UINT_MAX}; }))
            .has_value();
    sort_keys<Count>(*queue_, indices, are_wide ? 64 : 32, false);
    const View<Index> sorted = indices.view();
    Buffer<Count> places(device(), sorted.size + 1);
    Count* place = places.data();
    const auto mark_first = DSPMV_STEP((sorted, place), (Count i), {
      place[i] = i < sorted.size && (i == 0 || sorted.data[i] != sorted.data[i - 1]) ? 1 : 0;
    });
    each(places.size(), mark_first);
    Buffer<Index> members(device(), total_after_scan(*this, places));
    Index* member = members.data();
    const auto keep_first = DSPMV_STEP((sorted, place, member), (Count i), {
      if (place[i + 1] > place[i]) member[place[i]] = sorted.data[i];
    });
    each(sorted.size, keep_first);
    return download(device(), members.view());
  }

 private:
  static constexpr StepDriver each_driver{"each", "Count size_",
                                          "if (global_item() < size_) work(CAPTURES, global_item());"};

  template <typename Work, typename... Captures>
  void run(const StepDriver& driver, Grid grid, const PortableStep<Work, Captures...>& step,
           const auto&... arguments) const {
    const auto source = [&] {
      const std::array types{declared_type<Captures>()...};
      return source_of_step(driver, types, step.text);
    };
    const auto launch = [&](const Captures&... captures) {
      queue_->run_from<T>({step.text, driver.name}, source, grid, arguments..., captures...);
    };
    std::apply(launch, step.captures);
  }

  template <typename Capture>
  static std::string declared_type() {
    if constexpr (std::is_pointer_v<Capture>) {
      return "global " + type_name<std::remove_pointer_t<Capture>>() + '*';
    } else {
      return type_name<Capture>();
    }
  }

  Queue* queue_;
};

}  // namespace dspmv::opencl
