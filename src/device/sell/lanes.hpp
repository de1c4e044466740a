#pragma once

// The lanes of a slice, as its encoder sees them. `Lanes` is a warp with CUDA, and elsewhere a loop:
//
//   each(f)               f(lane) for each lane; once(f) is f() for all of them
//   min, max, sum, bit_or of f(lane) over the lanes
//   ballot(f)             has a lane's bit set if f(lane)
//   from(each, lane)      that lane's element
//   distinct(each, mask)  the mask without the lanes whose element has the same bits as a lower one's
//   synchronize()         after which each sees what the others wrote to an array that they share
//   cost_of_run           the bytes that would arrive while the lanes multiply a run
//   cost_of_gather        the same for any other step

namespace dspmv::sell {

template <typename Element, typename Lanes>
using PerLane = Lanes::template Each<Element>;

template <typename Element, int size, typename Lanes>
using SharedArray = Lanes::template Shared<Element, size>;

}  // namespace dspmv::sell
