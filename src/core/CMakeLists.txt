dspmv_layer(core USES MPI::MPI_CXX Threads::Threads dspmv_fmt)
