dspmv_layer(core
  SOURCES comm.cpp coo.cpp csr.cpp error.cpp host_memory.cpp numbering.cpp text.cpp
  USES MPI::MPI_CXX fmt::fmt-header-only)
