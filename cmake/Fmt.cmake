# Makes the target dspmv_fmt. fmt is built in, so that nothing needs it at run time. In its header-only mode every
# translation unit compiles all its formatters again, which takes seconds, so they are compiled once where possible.
find_package(fmt REQUIRED)
if(fmt_VERSION MATCHES "^(9|10)\\.") # fmt.cpp names internals, which other versions declare differently
  add_library(dspmv_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt.cpp)
  target_include_directories(dspmv_fmt SYSTEM PUBLIC
    $<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>)
  set_target_properties(dspmv_fmt PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
else()
  add_library(dspmv_fmt INTERFACE)
  target_link_libraries(dspmv_fmt INTERFACE fmt::fmt-header-only)
endif()
