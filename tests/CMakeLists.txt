find_package(Catch2 REQUIRED)

add_executable(dspmv_tests ../src/allocation.cpp ../src/blas_start.cpp)
dspmv_sources(dspmv_tests EXCEPT "^(fuzz|preload)/|test_gpu_|test_nccl_faults|test_opencl_runtime|test_viennacl")
target_link_libraries(dspmv_tests PRIVATE
  dspmv::dspmv dspmv_jobs dspmv_warnings Catch2::Catch2 Eigen3::Eigen HDF5::HDF5 LibArchive::LibArchive ZLIB::ZLIB)
if(DSPMV_HAS_NCCL)
  target_sources(dspmv_tests PRIVATE device/test_gpu_resources.cpp device/test_nccl_faults.cpp library/test_gpu_session.cpp)
  target_link_libraries(dspmv_tests PRIVATE CUDA::cudart_static NCCL::NCCL)
endif()
if(DSPMV_HAS_OPENCL)
  target_sources(dspmv_tests PRIVATE device/test_opencl_runtime.cpp)
  if(VIENNACL_INCLUDE_DIR)
    target_sources(dspmv_tests PRIVATE device/test_viennacl.cpp)
  endif()
endif()
target_compile_options(dspmv_tests PRIVATE -O1) # Catch2 compiles slowly
# These hold the runner of Catch2, and open a namespace.
set_property(SOURCE support/main.cpp device/test_spgemm_kernels.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

if(DSPMV_SANITIZED_LAYERS)
  # The instrumented objects come first, so that the linker keeps their copies of inline functions.
  list(TRANSFORM DSPMV_SANITIZED_LAYERS REPLACE ".+" "$<TARGET_OBJECTS:dspmv_\\0_sanitized>" OUTPUT_VARIABLE objects)
  add_executable(dspmv_tests_sanitized ${objects} $<TARGET_OBJECTS:dspmv_tests>)
  target_link_libraries(dspmv_tests_sanitized PRIVATE $<TARGET_PROPERTY:dspmv_tests,LINK_LIBRARIES> dspmv_sanitizers)
endif()

# scripts/fuzz links it with libFuzzer. Here it is only compiled, so that it keeps up with the code.
add_library(dspmv_fuzz_target OBJECT fuzz/fuzz_files.cpp)
target_link_libraries(dspmv_fuzz_target PUBLIC dspmv_io PRIVATE dspmv_warnings)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(dspmv_fuzz)
  target_link_libraries(dspmv_fuzz PRIVATE dspmv_fuzz_target -fsanitize=fuzzer)
endif()

# More ranks than cores, root as in containers, and traffic kept to shared memory and loopback. Naming
# Open MPI's messaging layer spares each launch the search for a faster network.
set(environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1)
set(launch ${MPIEXEC_EXECUTABLE} --oversubscribe -np)

# The time limit allows for the sanitizers, and for ranks that wait for their turn on a shared GPU.
function(configure_test name device ranks)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${environment};DSPMV_TEST_DEVICE=${device};DSPMV_TEST_RANKS=${ranks}"
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} SKIP_RETURN_CODE 77 TIMEOUT 1200 PROCESSORS ${ranks})
  if(device STREQUAL opencl)
    # PoCL would otherwise compile each kernel a second time.
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
      XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache POCL_WORK_GROUP_SPECIALIZATION=0)
    set_tests_properties(${name} PROPERTIES LABELS opencl)
  elseif(NOT device STREQUAL cpu)
    set_tests_properties(${name} PROPERTIES LABELS gpu)
  endif()
endfunction()

function(add_suite_of program name device ranks tags)
  # The order is pinned because all ranks must run the same test at the same time.
  add_test(NAME ${name}.${device}.${ranks} COMMAND ${launch} ${ranks} $<TARGET_FILE:${program}> --order decl ${tags})
  configure_test(${name}.${device}.${ranks} ${device} ${ranks})
endfunction()

function(add_suite name device ranks tags)
  add_suite_of(dspmv_tests ${name} ${device} ${ranks} ${tags})
endfunction()

function(add_sanitized_suite name ranks tags)
  add_suite_of(dspmv_tests_sanitized sanitized_${name} cpu ${ranks} "${tags}")
  # Open MPI keeps what it takes, and a test asks for more memory than there is.
  set_property(TEST sanitized_${name}.cpu.${ranks} APPEND PROPERTY ENVIRONMENT
    ASAN_OPTIONS=detect_leaks=0:allocator_may_return_null=1 UBSAN_OPTIONS=print_stacktrace=1)
endfunction()

function(add_script path device ranks)
  get_filename_component(name ${path} NAME)
  add_test(NAME ${name}.${device}.${ranks} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${path}.sh $<TARGET_FILE:dspmv> ${launch})
  configure_test(${name}.${device}.${ranks} ${device} ${ranks})
endfunction()

function(add_pytest folder name)
  add_test(NAME ${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/pytest.sh ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/test_${name}.py)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 PROCESSORS 4
    ENVIRONMENT "${environment};DSPMV=$<TARGET_FILE:dspmv>")
endfunction()

function(add_device_suites device)
  foreach(ranks IN LISTS ARGN)
    add_suite(distributed ${device} ${ranks} "[distributed]")
    if(ranks EQUAL 1)
      add_suite(jobs ${device} ${ranks} "[jobs]")
    else()
      add_suite(jobs ${device} ${ranks} "[jobs],[several-ranks]")
    endif()
  endforeach()
endfunction()

foreach(ranks 1 2 3 4)
  add_suite(host cpu ${ranks} "[host]")
endforeach()
add_suite(serial cpu 1 "[serial]")
add_suite(kernels cpu 1 "[kernels]")
add_suite(kernels cuda-mpi 1 "[kernels]")
add_suite(sweeps cuda-mpi 1 "[sweeps]")
add_suite(spectra cpu 1 "[spectra]")
add_suite(spectra cuda-mpi 1 "[spectra]")
add_suite(eigenproblems cpu 1 "[eigenproblems]")
add_suite(eigenproblems cpu 3 "[eigenproblems]")
add_suite(eigenproblems cuda-mpi 1 "[eigenproblems]")
add_suite(least_squares cpu 1 "[least-squares]")
add_suite(least_squares cuda-mpi 1 "[least-squares]")
if(DSPMV_HAS_MUMPS)
  add_suite(direct cpu 1 "[direct]")
  add_suite(direct cpu 3 "[direct]")
  add_suite(direct cuda-mpi 2 "[direct]")
endif()
add_suite(multigrid cpu 1 "[multigrid]")
add_suite(multigrid cpu 3 "[multigrid]")
add_suite(multigrid cuda-mpi 1 "[multigrid]")
add_suite(linear_systems cpu 1 "[linear-systems]")
add_suite(linear_systems cuda-mpi 1 "[linear-systems]")
add_suite(cusparse cuda-mpi 1 "[cusparse]")
add_suite(restarts cpu 1 "[restarts]")
add_suite(restarts cpu 3 "[restarts]")
add_suite(restarts cuda-mpi 1 "[restarts]")
foreach(ranks 1 4)
  add_suite(library cpu ${ranks} "[library]")
endforeach()
add_suite(library cuda-mpi 1 "[library]")
add_suite(library cuda-mpi 3 "[library]")
add_script(jobs/faults cpu 3)
add_script(io/drafts cpu 3)
add_script(jobs/every_job cpu 10) # one more than its smallest matrix has rows
add_script(jobs/every_job cpu 32)
add_script(device/no_code cuda-mpi 2)
add_suite(stuck_exit cpu 2 "[stuck-exit]")
set_tests_properties(stuck_exit.cpu.2 PROPERTIES TIMEOUT 60)
add_device_suites(cpu 1 2 3 4)
add_device_suites(cuda-mpi 1 2 3 4)
add_suite(distributed cuda-auto 4 "[distributed]")
if(DSPMV_HAS_NCCL)
  add_device_suites(cuda-nccl 1 2 3 4)
  add_suite(multigrid cuda-nccl 3 "[multigrid]")
  add_suite(library cuda-nccl 2 "[library]")
  add_suite(broken_nccl cuda-mpi 3 "[broken-nccl]")
  add_suite(slow_nccl cuda-mpi 2 "[slow-nccl]")
  add_suite(stuck_nccl cuda-mpi 3 "[stuck-nccl]")
  add_suite(busy_nccl cuda-mpi 2 "[busy-nccl]")
  set_tests_properties(broken_nccl.cuda-mpi.3 slow_nccl.cuda-mpi.2 stuck_nccl.cuda-mpi.3 busy_nccl.cuda-mpi.2
                       PROPERTIES TIMEOUT 120)
  add_suite(resources cuda-mpi 1 "[one-gpu]")
  add_suite(resources cuda-nccl 4 "[shared-gpu]")
  set_tests_properties(resources.cuda-mpi.1 resources.cuda-nccl.4 PROPERTIES RUN_SERIAL ON TIMEOUT 120)
  add_script(jobs/faults cuda-nccl 3)
  add_library(dspmv_cut_network MODULE preload/cut_network.cpp)
  target_link_libraries(dspmv_cut_network PRIVATE dspmv_warnings)
  set_property(TEST faults.cuda-nccl.3 APPEND PROPERTY ENVIRONMENT CUT_NETWORK=$<TARGET_FILE:dspmv_cut_network>)
  add_suite(lost_nccl cuda-mpi 2 "[lost-nccl]")
  set_property(TEST lost_nccl.cuda-mpi.2 APPEND PROPERTY ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:dspmv_cut_network>)
  set_tests_properties(lost_nccl.cuda-mpi.2 PROPERTIES TIMEOUT 60)
  add_script(jobs/every_job cuda-nccl 4)
endif()

if(DSPMV_HAS_OPENCL)
  add_suite(kernels opencl 1 "[kernels]~[large]")
  add_suite(large_kernels opencl 1 "[kernels][large]")
  add_suite(runtime opencl 1 "[opencl]")
  add_suite(library opencl 2 "[library]")
  add_suite(spectra opencl 1 "[spectra]")
  add_suite(eigenproblems opencl 1 "[eigenproblems]")
  add_suite(least_squares opencl 1 "[least-squares]")
  add_suite(multigrid opencl 1 "[multigrid]~[all-types]")
  add_suite(multigrid opencl 2 "[multigrid]")
  add_suite(linear_systems opencl 1 "[linear-systems]")
  add_suite(restarts opencl 1 "[restarts]")
  add_device_suites(opencl 1 3)
  add_script(jobs/every_job opencl 2)
  add_script(device/platforms opencl 3)
  add_script(device/races opencl 2)
  set_property(TEST library.opencl.2 spectra.opencl.1 least_squares.opencl.1 restarts.opencl.1 jobs.opencl.1 jobs.opencl.3
               distributed.opencl.1 distributed.opencl.3 large_kernels.opencl.1 multigrid.opencl.2
               linear_systems.opencl.1 eigenproblems.opencl.1 APPEND PROPERTY LABELS extended)
endif()

if(DSPMV_SANITIZED_LAYERS)
  add_sanitized_suite(host 1 "[host]")
  file(GLOB io_tests CONFIGURE_DEPENDS io/*.cpp)
  list(TRANSFORM io_tests REPLACE ".*/(.*)\\.cpp" "[serial][#\\1]")
  list(JOIN io_tests , io_tests)
  add_sanitized_suite(serial 1 "--filenames-as-tags;${io_tests}")
  add_sanitized_suite(jobs 1 "[jobs]")
endif()

# These repeat other tests on further numbers of ranks, and .ci/run leaves them to --all.
set_tests_properties(host.cpu.2 host.cpu.4 jobs.cpu.2 jobs.cpu.4 every_job.cpu.32 PROPERTIES LABELS extended)

# One rank throws outside any collective check. Its message must appear, and the job must end.
add_suite(abandon cpu 3 "[abandon]")
set_tests_properties(abandon.cpu.3 PROPERTIES PASS_REGULAR_EXPRESSION "dspmv: error: rank 0: basic_ios" TIMEOUT 60)

add_test(NAME launch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/jobs/launch.sh $<TARGET_FILE:dspmv> ${launch})
set_tests_properties(launch PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300 PROCESSORS 4)

add_subdirectory(${PROJECT_SOURCE_DIR}/examples examples)
foreach(device cpu cuda-mpi)
  add_script(library/examples ${device} 3)
  set_property(TEST examples.${device}.3 APPEND PROPERTY ENVIRONMENT EXAMPLES=${CMAKE_CURRENT_BINARY_DIR}/examples)
endforeach()
add_script(packaging/install cpu 3)
add_script(packaging/fetch_content cpu 3)
set_tests_properties(install.cpu.3 fetch_content.cpu.3 PROPERTIES LABELS packaging)

add_pytest(core scalar_list)
add_pytest(docs examples)
add_pytest(docs layers)
add_pytest(docs manual)
if(DSPMV_HAS_MUMPS)
  add_pytest(jobs planted_spectra)
endif()

add_library(dspmv_late_rank MODULE preload/late_rank.cpp)
target_link_libraries(dspmv_late_rank PRIVATE dspmv_warnings ${CMAKE_DL_LIBS})
add_test(NAME slurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/slurm/run.sh $<TARGET_FILE:dspmv> $<TARGET_FILE:dspmv_late_rank>)
set_tests_properties(slurm PROPERTIES LABELS slurm SKIP_RETURN_CODE 77 TIMEOUT 600 RUN_SERIAL ON)
