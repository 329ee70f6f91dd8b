find_package(GTest REQUIRED)
include(GoogleTest)

set(EDGESTEP_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
    "The folder of public data and golden values; tests that need it skip without it")

add_library(test_support STATIC)
edgestep_unit(test_support support FILES support/*.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC edgestep_core edgestep_headers edgestep_dependencies
                                          edgestep_warnings GTest::gmock)
target_compile_options(test_support PUBLIC -O1)  # Tests take longer to compile than to run.
target_compile_definitions(test_support PRIVATE
  EDGESTEP_SOURCE_DIR="${PROJECT_SOURCE_DIR}" EDGESTEP_SHARED_DIR="${EDGESTEP_SHARED_DIR}"
  EDGESTEP_PROGRAM="$<TARGET_FILE:edgestep_program>")

foreach(program host_tests device_tests)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE test_support GTest::gmock_main)
endforeach()
# The suites in these folders run on every device. All the others need only the host.
edgestep_unit(device_tests operations FILES backend/*_test.cpp)
edgestep_unit(device_tests models FILES embedding/model/*_test.cpp embedding/train/*_test.cpp
                                        edge_conv/network/*_test.cpp edge_conv/train/*_test.cpp)
edgestep_unit(host_tests commands FILES cli/*_test.cpp)
edgestep_unit(host_tests files FILES formats/*_test.cpp data/*_test.cpp)
edgestep_unit(host_tests boost FILES api/boost_graph_test.cpp OPTIONS -O0)
edgestep_unit(host_tests others FILES *_test.cpp)

target_compile_definitions(host_tests PRIVATE EDGESTEP_WITH_CUDA=$<BOOL:${EDGESTEP_WITH_CUDA}>)
if(MPI_FOUND)
  target_compile_definitions(host_tests PRIVATE EDGESTEP_WITH_MPI=1)
endif()
add_dependencies(host_tests edgestep_program)
string(JOIN : slow_host_tests PublicData* BudgetTest.*FillsTheCard* RanksTest.* MemoryTest.* *SurviveKills
       *SurvivesKills *ResumesOnTheEmulatedGpu* *SampleConfigurationLearnsShapes*)
gtest_discover_tests(host_tests TEST_FILTER -${slow_host_tests})
gtest_discover_tests(host_tests TEST_FILTER ${slow_host_tests} PROPERTIES LABELS slow)

# A test builds the example against an installation. Here the warnings and the lint see it.
add_library(example OBJECT ${PROJECT_SOURCE_DIR}/examples/cpp/main.cpp)
target_link_libraries(example PRIVATE edgestep::edgestep Boost::headers edgestep_warnings)

# python/test_release.py runs it.
add_executable(released_cpp_names release/cpp_names.cpp)
target_link_libraries(released_cpp_names PRIVATE edgestep::edgestep edgestep_warnings)

add_executable(serve_graphs deployment/serve_graphs.cpp)
target_link_libraries(serve_graphs PRIVATE edgestep::edgestep edgestep_warnings nlohmann_json::nlohmann_json)
target_compile_options(serve_graphs PRIVATE -O0)

# tools/benchmarks/calls.py builds this.
add_executable(time_calls EXCLUDE_FROM_ALL ../tools/benchmarks/time_calls.cpp)
target_link_libraries(time_calls PRIVATE edgestep::edgestep edgestep_warnings)

add_library(idle_device MODULE idle/idle_module.cpp)
target_link_libraries(idle_device PRIVATE edgestep_headers edgestep_warnings)
add_dependencies(host_tests idle_device)
target_compile_definitions(host_tests PRIVATE EDGESTEP_IDLE_MODULE="$<TARGET_FILE:idle_device>")

add_library(mock_no_locks MODULE mocks/no_locks.cpp)
target_link_libraries(mock_no_locks PRIVATE edgestep_warnings)
if(MPI_FOUND)
  add_library(mock_mpi_threads MODULE mocks/mpi_threads.cpp)
  target_link_libraries(mock_mpi_threads PRIVATE edgestep_warnings MPI::MPI_C)
  target_compile_definitions(mock_mpi_threads PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  set_target_properties(mock_mpi_threads PROPERTIES CXX_VISIBILITY_PRESET default)
endif()
if(EDGESTEP_PYTHON)
  function(edgestep_test_python name label)
    add_test(NAME python.${name} COMMAND ${Python_EXECUTABLE} -B -m pytest ${ARGN}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/python)
    set_tests_properties(python.${name} PROPERTIES LABELS "${label}" ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;EDGESTEP_BUILD=${PROJECT_BINARY_DIR}")
  endfunction()

  # These files have a process each.
  set(slow_files docs gpu_check installation plans release report stopping)
  foreach(name ${slow_files})
    edgestep_test_python(test_${name} slow test_${name}.py)
  endforeach()
  edgestep_test_python(test_torch torch test_torch.py)
  set_tests_properties(python.test_torch PROPERTIES
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_append:${PROJECT_SOURCE_DIR}/build/torch)

  # All the others share a process, which imports pandas, scikit-learn and the like only once.
  set(ignored ${slow_files} torch)
  list(TRANSFORM ignored REPLACE ".+" "--ignore=test_\\0.py")
  edgestep_test_python(everyday "" -m "not slow" ${ignored})
  edgestep_test_python(slow slow -m slow ${ignored})
  set_tests_properties(python.everyday PROPERTIES COST 1000)  # The longest test must start first.
endif()

# One suite, run on every device. See support/device.h.
function(edgestep_test_device name)
  add_test(NAME device.${name} COMMAND device_tests)
  set_tests_properties(device.${name} PROPERTIES ENVIRONMENT "${ARGN}")
endfunction()

gtest_discover_tests(device_tests TEST_PREFIX device.cpu.)
edgestep_test_device(cpu_avx2 EDGESTEP_TEST_SIMD=avx2)
edgestep_test_device(cpu_portable EDGESTEP_TEST_SIMD=portable)

if(NOT EDGESTEP_WITH_CUDA)
  message(STATUS "No CUDA toolkit: the CUDA sources are neither built nor emulated")
  return()
endif()

add_subdirectory(emulator)
foreach(build sanitizers hooks)
  add_library(emulated_${build} MODULE ${EDGESTEP_CUDA_SOURCES})
  target_link_libraries(emulated_${build} PRIVATE edgestep_headers edgestep_warnings)
  target_include_directories(emulated_${build} PRIVATE ${PROJECT_SOURCE_DIR}/cuda)
  edgestep_emulate(emulated_${build} ${build})
endforeach()
if(TARGET emulated_nccl)
  target_link_libraries(emulated_hooks PRIVATE emulated_nccl)
  target_link_libraries(emulated_sanitizers PRIVATE emulated_nccl)
  foreach(target host_tests emulated_hooks emulated_sanitizers)
    target_compile_definitions(${target} PRIVATE EDGESTEP_WITH_NCCL=1)
  endforeach()
endif()
add_library(mock_nvml SHARED mocks/nvml.cpp)
target_link_libraries(mock_nvml PRIVATE edgestep_warnings)
set_target_properties(mock_nvml PROPERTIES OUTPUT_NAME nvidia-ml SOVERSION 1
                                           CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY mocks)
add_dependencies(host_tests emulated_hooks edgestep_cuda mock_nvml)
target_compile_definitions(host_tests PRIVATE
  EDGESTEP_EMULATED_MODULE="$<TARGET_FILE:emulated_hooks>"
  EDGESTEP_MOCKS="$<TARGET_FILE_DIR:mock_nvml>"
  EDGESTEP_NVCC_MODULE="$<TARGET_FILE:edgestep_cuda>")

set(on_cuda EDGESTEP_TEST_DEVICE=cuda)
set(hooks ${on_cuda} EDGESTEP_CUDA_MODULE=$<TARGET_FILE:emulated_hooks>)
# The older cuSPARSE takes another algorithm.
edgestep_test_device(emulated_sanitizers ${on_cuda} ${EDGESTEP_SANITIZER_ENVIRONMENT} EDGESTEP_EMULATOR_CUSPARSE=12603
  EDGESTEP_CUDA_MODULE=$<TARGET_FILE:emulated_sanitizers> EDGESTEP_EMULATOR_ORDER=shuffled)
edgestep_test_device(emulated_hooks_forward ${hooks} EDGESTEP_EMULATOR_ORDER=forward)
edgestep_test_device(emulated_hooks_reversed ${hooks} EDGESTEP_EMULATOR_ORDER=reversed)
set_tests_properties(device.emulated_hooks_forward device.emulated_hooks_reversed PROPERTIES LABELS slow)

# Where there is a real GPU, the suite runs on it too.
edgestep_test_device(gpu ${on_cuda} EDGESTEP_CUDA_MODULE=$<TARGET_FILE:edgestep_cuda>)
set_tests_properties(device.gpu PROPERTIES
  SKIP_REGULAR_EXPRESSION "there is no NVIDIA driver;the NVIDIA driver sees no device")
