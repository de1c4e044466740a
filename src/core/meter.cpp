#include "core/meter.hpp"

#include <utility>

#include "core/error.hpp"
#include "core/threads.hpp"
#include "core/waiting.hpp"

namespace dspmv {
namespace {

thread_local const Meter::Display* this_display = nullptr;
thread_local int open_meters = 0;
std::atomic<double> latest_part = 0;

}  // namespace

Meter::Shown::Shown(Display display) : display_(std::move(display)) {
  this_display = &display_;
}

Meter::Shown::~Shown() {
  this_display = nullptr;
}

Meter::Aside::Aside() : open_meters_(std::exchange(open_meters, 0)) {}

Meter::Aside::~Aside() {
  open_meters = open_meters_;
}

Meter::Meter(double steps)
    : steps_(std::max(steps, 1.0)), is_outermost_(open_meters++ == 0), stop_request_(Background::stop_request()) {}

Meter::~Meter() {
  --open_meters;
  show_end();
}

void Meter::advance(Count steps) {
  if (stop_request_ != nullptr && *stop_request_) throw failure("the work was called off");
  Waiting::note_progress();
  if (!is_outermost_) return;
  const double part = std::min(1.0, static_cast<double>(done_ += steps) / steps_);
  latest_part = part;
  if (this_display != nullptr) (*this_display)(part);
}

void Meter::show_latest() {
  if (this_display != nullptr) (*this_display)(latest_part.load());
}

void Meter::show_end() {
  if (this_display != nullptr && open_meters == 0) (*this_display)(std::nullopt);
}

}  // namespace dspmv
