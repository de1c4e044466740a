dspmv_layer(dist
  SOURCES census.cpp changes.cpp columns.cpp evaluate.cpp fetch.cpp forecast.cpp matrix.cpp norms.cpp panels.cpp
          sparse_product.cpp structure.cpp timing.cpp
  USES dspmv_device)
