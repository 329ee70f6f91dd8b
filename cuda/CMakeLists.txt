# The tests build these same sources again, for the emulator.
file(GLOB cuda_sources CONFIGURE_DEPENDS *.cu)
set(EDGESTEP_CUDA_SOURCES ${cuda_sources} PARENT_SCOPE)

add_library(edgestep_cuda MODULE ${cuda_sources})
target_link_libraries(edgestep_cuda PRIVATE edgestep_headers edgestep_warnings CUDA::cublas
                                            ${CMAKE_DL_LIBS})
target_compile_options(edgestep_cuda PRIVATE --extended-lambda)
set_target_properties(edgestep_cuda PROPERTIES CUDA_STANDARD 20 CUDA_VISIBILITY_PRESET hidden
                                               LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NCCL_INCLUDE_DIR)
  set_source_files_properties(communicator.cu PROPERTIES
    COMPILE_DEFINITIONS EDGESTEP_WITH_NCCL=1 INCLUDE_DIRECTORIES ${NCCL_INCLUDE_DIR})
endif()
