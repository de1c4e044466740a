dspmv_layer(partition EXCEPT ^graph USES dspmv_core)

# The library leaves the rows where its user has put them.
if(DSPMV_PROGRAM)
  dspmv_layer(graph FOLDERS graph USES dspmv_partition)
  target_link_libraries(dspmv_graph PRIVATE dspmv_scotch)
endif()
