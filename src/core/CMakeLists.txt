dspmv_layer(core USES MPI::MPI_CXX Threads::Threads fmt::fmt-header-only)
