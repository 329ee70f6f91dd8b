# Sets EDGESTEP_WITH_CUDA, and enables the language if it is true.
set(EDGESTEP_WITH_CUDA OFF)
if(EDGESTEP_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    # Machine code for Turing, Ampere and Ada, and Hopper; newer cards compile the PTX of the last.
    # CUDA 12 adds Pascal and Volta, which CUDA 13 dropped.
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-arch OUTPUT_VARIABLE known)
    if(known MATCHES compute_60)
      set(older 60-real 70-real)
    endif()
    set(CMAKE_CUDA_ARCHITECTURES ${older} 75-real 80-real 90 CACHE STRING "GPU architectures to build for")
    enable_language(CUDA)
    find_package(CUDAToolkit REQUIRED)
    if(CUDAToolkit_VERSION VERSION_LESS 12)
      message(FATAL_ERROR "The CUDA module needs CUDA 12 or newer, not ${CUDAToolkit_VERSION}. "
                          "Install a newer toolkit, or pass -DEDGESTEP_CUDA=OFF.")
    endif()
    # CMake before 3.25.2 does not know that nvcc has C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
    set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
    find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
    set(EDGESTEP_WITH_CUDA ON)
  else()
    message(STATUS "No CUDA toolkit (nvcc is not on PATH): building for the CPU alone")
  endif()
endif()
