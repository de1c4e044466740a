#pragma once

// The matrices of `bench spmv`.

#include <string>
#include <vector>

namespace dspmv {

/// Matrices whose ratios are averaged together.
struct MatrixGroup {
  std::string_view name;
  std::vector<std::string> matrices;
};

inline std::vector<MatrixGroup> spmv_groups() {
  return {// About 10^8 entries each.
          {"large",
           {"gen:poisson5:4096x4096", "gen:poisson27:160x160x160", "gen:heisenberg:26", "gen:poisson9:4096x4096,random",
            "gen:poisson7:256x256x256,random", "gen:fem3:80x80x80", "gen:band:4194304,mean=24,width=2000",
            "gen:arrow:8388608", "gen:rmat:22,edges=16", "gen:uniform:8388608x1048576,per_row=12"}},
          {"complex",
           {"gen:hofstadter:4096x4096,flux=0.015625", "gen:poisson7:256x256x256,phases", "gen:fem3:80x80x80,phases",
            "gen:band:4194304,phases", "gen:rmat:22,phases"}},
          // Short rows, long ones, uneven ones and scattered columns, each with 10^3, 10^4, 10^5 and 10^6 entries.
          {"small",
           {"gen:poisson5:15x15,random", "gen:poisson5:45x45,random", "gen:poisson5:142x142,random",
            "gen:poisson5:447x447,random", "gen:fem3:2x2x3", "gen:fem3:4x4x4", "gen:fem3:8x8x8", "gen:fem3:16x17x17",
            "gen:arrow:160", "gen:arrow:1500", "gen:arrow:15000", "gen:arrow:150000", "gen:uniform:90x90",
            "gen:uniform:840x840", "gen:uniform:8300x8300", "gen:uniform:83000x83000"}},
          // Their x outgrows the cache.
          {"wide", {"gen:uniform:200003x5000000,per_row=500", "gen:uniform:20000x20000000,per_row=5000"}},
          // Three families from 10^4 to 10^8 entries, in steps of about three.
          {"sizes",
           {"gen:poisson7:12x12x12,random",
            "gen:poisson7:17x17x17,random",
            "gen:poisson7:25x25x25,random",
            "gen:poisson7:36x36x36,random",
            "gen:poisson7:53x53x53,random",
            "gen:poisson7:77x77x77,random",
            "gen:poisson7:113x113x113,random",
            "gen:poisson7:166x166x166,random",
            "gen:poisson7:243x243x243,random",
            "gen:band:450",
            "gen:band:1400",
            "gen:band:4300",
            "gen:band:13500",
            "gen:band:43000",
            "gen:band:135000",
            "gen:band:430000",
            "gen:band:1350000",
            "gen:band:4300000",
            "gen:rmat:9",
            "gen:rmat:11,edges=11",
            "gen:rmat:12",
            "gen:rmat:14,edges=12",
            "gen:rmat:15,edges=18",
            "gen:rmat:17,edges=13",
            "gen:rmat:19,edges=10",
            "gen:rmat:20",
            "gen:rmat:22,edges=13"}}};
}

}  // namespace dspmv
