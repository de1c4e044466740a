dspmv_layer(core
  SOURCES comm.cpp coo.cpp csr.cpp error.cpp host_memory.cpp numbering.cpp stall.cpp text.cpp watchdog.cpp
  USES MPI::MPI_CXX Threads::Threads fmt::fmt-header-only)
