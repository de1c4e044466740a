dspmv_layer(baselines EXCEPT ^cuda/ USES dspmv_device)
target_link_libraries(dspmv_baselines PRIVATE Eigen3::Eigen)
target_compile_definitions(dspmv_baselines PRIVATE DSPMV_HAS_CUSPARSE=$<IF:$<BOOL:${DSPMV_HAS_CUDA}>,true,false>)

if(DSPMV_HAS_CUDA)
  dspmv_sources(dspmv_baselines FOLDERS cuda)
  target_compile_options(dspmv_baselines PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda>")
  target_link_libraries(dspmv_baselines PRIVATE CUDA::cudart_static CUDA::cusparse)
endif()
