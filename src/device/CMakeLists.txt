dspmv_layer(device EXCEPT "^(baselines|cuda)/" USES dspmv_partition)
target_link_libraries(dspmv_device PRIVATE Eigen3::Eigen)

if(DSPMV_HAS_CUDA)
  dspmv_sources(dspmv_device FOLDERS cuda cuda/sell cuda/spgemm EXCEPT "/(nccl|no)_")
  target_compile_options(dspmv_device PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>")
  # None of these links to the driver, so the program starts on a machine that has none.
  target_link_libraries(dspmv_device PRIVATE
    CUDA::cudart_static CUDA::cublas CUDA::cusolver CUDA::cusparse ${CMAKE_DL_LIBS})
else()
  target_sources(dspmv_device PRIVATE cuda/no_cuda.cpp)
endif()

if(DSPMV_HAS_NCCL)
  target_sources(dspmv_device PRIVATE cuda/nccl_connection.cpp cuda/nccl_transport.cpp)
  target_link_libraries(dspmv_device PRIVATE NCCL::NCCL)
else()
  target_sources(dspmv_device PRIVATE cuda/no_nccl.cpp)
endif()

if(DSPMV_PROGRAM)
  add_subdirectory(baselines)
endif()
