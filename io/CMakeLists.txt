dspmv_layer(io USES dspmv_partition)
target_link_libraries(dspmv_io PRIVATE HDF5::HDF5 LibArchive::LibArchive ZLIB::ZLIB dspmv_lzf nlohmann_json::nlohmann_json)
