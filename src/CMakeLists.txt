file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS *.cpp)
file(GLOB program_sources CONFIGURE_DEPENDS cli/*.cpp)
list(REMOVE_ITEM library_sources ${program_sources})

# All of the library, for the program, the Python module and the tests.
add_library(edgestep_core STATIC ${library_sources})
target_include_directories(edgestep_core PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(edgestep_core PRIVATE edgestep_headers edgestep_dependencies edgestep_warnings)
set_source_files_properties(backend/cuda_loader.cpp PROPERTIES
  COMPILE_DEFINITIONS EDGESTEP_WITH_CUDA=$<BOOL:${EDGESTEP_WITH_CUDA}>)
file(RELATIVE_PATH libraries_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(backend/modules.cpp PROPERTIES
  COMPILE_DEFINITIONS EDGESTEP_LIBRARIES_FROM_PROGRAM="${libraries_from_program}")
set_source_files_properties(formats/hdf5/hdf5_lzf.cpp PROPERTIES INCLUDE_DIRECTORIES ${LZF_INCLUDE_DIR})
# Both devices must round inputs and distances alike.
set_source_files_properties(ops/assembly.cpp backend/cpu/knn_by_tree.cpp PROPERTIES
  COMPILE_OPTIONS -ffp-contract=off)

# report.html is one text in the library, with its style and scripts within it.
file(READ run/report/page/page.html EDGESTEP_REPORT_PAGE)
foreach(part page.html page.css charts.js map.js page.js)
  file(READ run/report/page/${part} text)
  string(REPLACE "{{${part}}}" "${text}" EDGESTEP_REPORT_PAGE "${EDGESTEP_REPORT_PAGE}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS run/report/page/${part})
endforeach()
configure_file(run/report/page/page.h.in generated/report_page.h @ONLY)
set_source_files_properties(run/report/monitor.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)

# The same code for users' programs. It exports only what include/edgestep/ declares.
add_library(edgestep SHARED $<TARGET_OBJECTS:edgestep_core>)
add_library(edgestep::edgestep ALIAS edgestep)
target_include_directories(edgestep PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(edgestep PUBLIC cxx_std_20)
target_link_libraries(edgestep PRIVATE edgestep_dependencies)
set_target_properties(edgestep PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_executable(edgestep_program ${program_sources})
target_include_directories(edgestep_program SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_link_libraries(edgestep_program PRIVATE edgestep_core edgestep_headers edgestep_warnings fmt::fmt)
target_compile_options(edgestep_program PRIVATE -O1)  # The commands are thin, and CLI11 is slow to compile.
set_target_properties(edgestep_program PROPERTIES OUTPUT_NAME edgestep
                                                  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
