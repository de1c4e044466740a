# Run at build time, with OUTPUT, KERNELS and HEADERS set. It writes what src/device/opencl/sources.hpp declares.
foreach(file IN LISTS KERNELS)
  file(READ ${file} text)
  get_filename_component(name ${file} NAME_WE)
  string(APPEND kernels "{\"${name}\", R\"text(${text})text\"},\n")
endforeach()
foreach(file IN LISTS HEADERS)
  file(READ ${file} text)
  string(APPEND headers "R\"text(${text})text\",\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"device/opencl/sources.hpp\"

const std::map<std::string_view, std::string_view>& dspmv::opencl::kernel_files() {
  static const std::map<std::string_view, std::string_view> files{${kernels}};
  return files;
}

const std::vector<std::string_view>& dspmv::opencl::portable_headers() {
  static const std::vector<std::string_view> headers{${headers}};
  return headers;
}
")
