add_library(dspmv_warnings INTERFACE)
target_compile_options(dspmv_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wconversion;-Wno-sign-conversion>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC takes the sources that a unity build includes for headers.
  target_compile_options(dspmv_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  # GCC 12 sees overlapping copies in ordinary uses of std::string.
  target_compile_options(dspmv_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()
if(DSPMV_WERROR)
  target_compile_options(dspmv_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_library(dspmv_sanitizers INTERFACE)
# GCC gives false warnings of uninitialised values in code that it has instrumented.
target_compile_options(dspmv_sanitizers INTERFACE ${sanitizers} -g1 -Wno-maybe-uninitialized)
target_compile_definitions(dspmv_sanitizers INTERFACE _GLIBCXX_ASSERTIONS)
target_link_options(dspmv_sanitizers INTERFACE ${sanitizers})

# dspmv_sources(TARGET [FOLDERS ...] [EXCEPT REGEX]) gives the target every source in these folders, or else below the
# current one. The files of a folder are compiled together, which takes a third of the time that they take apart, so
# their file-local names must differ. -DCMAKE_UNITY_BUILD=OFF compiles them apart.
function(dspmv_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 given "" EXCEPT FOLDERS)
  if(given_FOLDERS)
    list(TRANSFORM given_FOLDERS APPEND /*.cpp OUTPUT_VARIABLE patterns)
    list(TRANSFORM given_FOLDERS APPEND /*.cu OUTPUT_VARIABLE cuda_patterns)
    file(GLOB sources CONFIGURE_DEPENDS ${patterns} ${cuda_patterns})
  else()
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  endif()
  foreach(source IN LISTS sources)
    file(RELATIVE_PATH source ${CMAKE_CURRENT_SOURCE_DIR} ${source})
    if(given_EXCEPT AND source MATCHES "${given_EXCEPT}")
      continue()
    endif()
    target_sources(${target} PRIVATE ${source})
    get_filename_component(folder ${target}/${source} DIRECTORY)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${source} PROPERTY UNITY_GROUP ${group})
    if(source MATCHES "\\.cu$") # which only CMake 3.31 and later would unite
      set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  if(NOT DEFINED CMAKE_UNITY_BUILD)
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
  endif()
endfunction()

# dspmv_layer(NAME USES ...) makes the library dspmv_NAME. It passes its other arguments to dspmv_sources.
function(dspmv_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" EXCEPT "FOLDERS;USES")
  add_library(dspmv_${name} STATIC)
  dspmv_sources(dspmv_${name} FOLDERS ${layer_FOLDERS} EXCEPT ${layer_EXCEPT})
  target_include_directories(dspmv_${name} PUBLIC
    ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  # As a part of the shared library. Hidden functions are called and inlined as they are in a program.
  set_target_properties(dspmv_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(dspmv_${name} PUBLIC ${layer_USES} PRIVATE dspmv_warnings)

  # A second copy for the tests. Linked before the layer itself, it replaces all of it.
  if(name IN_LIST DSPMV_SANITIZED_LAYERS)
    set(copy dspmv_${name}_sanitized)
    get_target_property(sources dspmv_${name} SOURCES)
    add_library(${copy} OBJECT ${sources})
    set_target_properties(${copy} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    target_link_libraries(${copy} PRIVATE dspmv_${name} $<TARGET_PROPERTY:dspmv_${name},LINK_LIBRARIES> dspmv_sanitizers)
  endif()
endfunction()
