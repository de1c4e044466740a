dspmv_layer(partition
  SOURCES halo_plan.cpp partition.cpp product_balance.cpp redistribute.cpp split_matrix.cpp
  USES dspmv_core)

# The library leaves the rows where its user has put them.
if(DSPMV_PROGRAM)
  dspmv_layer(graph SOURCES graph.cpp USES dspmv_partition)
  target_link_libraries(dspmv_graph PRIVATE dspmv_scotch)
endif()
