dspmv_layer(dist
  SOURCES matrix.cpp norms.cpp timing.cpp
  USES dspmv_device)
