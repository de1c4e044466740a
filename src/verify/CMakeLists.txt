# It must not use dspmv_device or dspmv_dist: the check shares no arithmetic with what it checks.
dspmv_layer(verify USES dspmv_io)
# Compensated sums need each rounding where it is written. The second flag takes OpenMP's hints, and none of its threads.
target_compile_options(dspmv_verify PRIVATE -ffp-contract=off -fopenmp-simd)
