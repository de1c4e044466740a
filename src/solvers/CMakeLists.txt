dspmv_layer(solvers USES dspmv_dist)
target_link_libraries(dspmv_solvers PRIVATE Eigen3::Eigen)
