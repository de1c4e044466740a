// The systems of `bench solve`, one to a line, with the seconds that hypre took for each. docs/performance.md says how
// those were measured. bench/solve_pyamg.py reads the names too.
{"gen:poisson7:256x256x256", 0.37},
{"gen:poisson27:160x160x160", 0.11},
{"gen:poisson5:4096x4096", 0.32},
{"gen:anisotropic:2048x2048", 0.21},
{"gen:diffusion:200x200x200", 0.18},
{"gen:convection:200x200x200", 0.22},
{"gen:elasticity:80x80x80", 0.20},
