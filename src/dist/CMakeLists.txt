dspmv_layer(dist
  SOURCES changes.cpp columns.cpp evaluate.cpp fetch.cpp matrix.cpp norms.cpp panels.cpp sparse_product.cpp
          structure.cpp timing.cpp
  USES dspmv_device)
