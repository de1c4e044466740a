dspmv_layer(partition
  SOURCES graph.cpp halo_plan.cpp partition.cpp product_balance.cpp redistribute.cpp split_matrix.cpp
  USES dspmv_core)
target_link_libraries(dspmv_partition PRIVATE dspmv_scotch)
