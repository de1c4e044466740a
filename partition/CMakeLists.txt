dspmv_layer(partition
  SOURCES halo_plan.cpp partition.cpp product_balance.cpp redistribute.cpp split_matrix.cpp
  USES dspmv_core)
