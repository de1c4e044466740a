add_library(dspmv_warnings INTERFACE)
target_compile_options(dspmv_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  # GCC 12 sees overlapping copies in ordinary uses of std::string.
  target_compile_options(dspmv_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()
if(DSPMV_WERROR)
  target_compile_options(dspmv_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

# dspmv_layer(NAME SOURCES ... USES ...) makes the library dspmv_NAME.
function(dspmv_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SOURCES;USES")
  add_library(dspmv_${name} STATIC ${layer_SOURCES})
  target_include_directories(dspmv_${name} PUBLIC
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  # As a part of the shared library. Hidden functions are called and inlined as they are in a program.
  set_target_properties(dspmv_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(dspmv_${name} PUBLIC ${layer_USES} PRIVATE dspmv_warnings)
endfunction()
