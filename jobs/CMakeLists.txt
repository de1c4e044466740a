dspmv_layer(jobs
  SOURCES bench_spgemm.cpp bench_spmv.cpp bench_table.cpp checkpoints.cpp command_line.cpp convert.cpp eigs.cpp
          findings.cpp formula.cpp info.cpp inputs.cpp launch.cpp lsqr.cpp norm.cpp outputs.cpp plan.cpp
          product_audit.cpp program.cpp progress_display.cpp report.cpp run.cpp solver_options.cpp solving.cpp
          spgemm.cpp spmv.cpp spy.cpp stop_signals.cpp svds.cpp vector_audit.cpp
  USES dspmv_solvers dspmv_verify nlohmann_json::nlohmann_json)
target_link_libraries(dspmv_jobs PRIVATE CLI11::CLI11)
target_compile_definitions(dspmv_jobs PRIVATE DSPMV_VERSION="${PROJECT_VERSION}")
