# Makes the target dspmv_lzf. Compute nodes seldom have liblzf, so its decoder is built in where the package ships the
# source for that purpose, as Debian's and Ubuntu's do.
find_path(LZF_INCLUDE_DIR lzf.h PATH_SUFFIXES liblzf REQUIRED)
find_file(LZF_SOURCE lzf_d.c PATHS ${LZF_INCLUDE_DIR}/../../src/liblzf NO_DEFAULT_PATH)
if(LZF_SOURCE)
  add_library(dspmv_lzf STATIC ${LZF_SOURCE})
  target_include_directories(dspmv_lzf PRIVATE ${LZF_INCLUDE_DIR})
else()
  find_library(LZF_LIBRARY lzf REQUIRED)
  add_library(dspmv_lzf INTERFACE)
  target_link_libraries(dspmv_lzf INTERFACE ${LZF_LIBRARY})
endif()
target_include_directories(dspmv_lzf SYSTEM INTERFACE ${LZF_INCLUDE_DIR})
