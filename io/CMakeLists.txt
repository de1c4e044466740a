dspmv_layer(io
  SOURCES binary.cpp binsparse.cpp binsparse_writer.cpp hdf5.cpp input_file.cpp lines.cpp load.cpp matrix_market.cpp
          matrix_market_header.cpp matrix_market_writer.cpp mpi_file.cpp open.cpp output.cpp prepare.cpp scan.cpp
          source.cpp vector_input.cpp
          generators/generators.cpp generators/graphs.cpp generators/heisenberg.cpp generators/random_rows.cpp
          generators/recipe.cpp generators/stencils.cpp
  USES dspmv_partition)
target_link_libraries(dspmv_io PRIVATE HDF5::HDF5 nlohmann_json::nlohmann_json)
