# All of the library, for the program, the Python module and the tests.
add_library(edgestep_core STATIC)
target_include_directories(edgestep_core PUBLIC ${PROJECT_SOURCE_DIR}/include
                                         PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated ${LZF_INCLUDE_DIR})
target_link_libraries(edgestep_core PRIVATE edgestep_headers edgestep_dependencies edgestep_warnings)
file(RELATIVE_PATH libraries_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(edgestep_core PRIVATE EDGESTEP_WITH_CUDA=$<BOOL:${EDGESTEP_WITH_CUDA}>
                           EDGESTEP_LIBRARIES_FROM_PROGRAM="${libraries_from_program}")

# Both devices must round inputs, distances and walks alike.
edgestep_unit(edgestep_core unfused FILES ops/input/assembly.cpp backend/cpu/input/knn_by_tree.cpp backend/cpu/embedding/propagate.cpp
  OPTIONS -ffp-contract=off)
edgestep_unit(edgestep_core vectorised FILES backend/cpu/*.cpp HIGHWAY)
edgestep_unit(edgestep_core cpu FILES base/*.cpp runtime/*.cpp ops/*.cpp backend/cpu/*.cpp)
# Settings and reports are slow to optimise, and no run spends its time in them.
edgestep_unit(edgestep_core settings OPTIONS -O1
  FILES formats/yaml/*.cpp formats/formula.cpp run/config/*.cpp run/tuning/*.cpp embedding/embedding_config.cpp
        embedding/input_keys.cpp embedding/embedders/keys.cpp edge_conv/config/*.cpp edge_conv/deployment/*.cpp
        edge_conv/network/maps.cpp)
edgestep_unit(edgestep_core reports OPTIONS -O1
  FILES backend/*.cpp run/*.cpp inspect/*.cpp api/*.cpp *_report.cpp map_sample.cpp safetensors.cpp
        weights_layout.cpp)
edgestep_unit(edgestep_core tables OPTIONS -O2 FILES formats/parquet/*.cpp formats/sqlite/*.cpp formats/tables/*.cpp)
edgestep_unit(edgestep_core attributes OPTIONS -O2 FILES embedding/attributes/*.cpp)
foreach(folder formats data embedding edge_conv)
  edgestep_unit(edgestep_core ${folder} FILES ${folder}/*.cpp)
endforeach()

# report.html is one text in the library, with its style and scripts within it.
file(READ run/report/page/page.html EDGESTEP_REPORT_PAGE)
foreach(part page.html page.css charts.js map.js page.js)
  file(READ run/report/page/${part} text)
  string(REPLACE "{{${part}}}" "${text}" EDGESTEP_REPORT_PAGE "${EDGESTEP_REPORT_PAGE}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS run/report/page/${part})
endforeach()
configure_file(run/report/page/page.h.in generated/report_page.h @ONLY)

# The same code for users' programs. It exports only what include/edgestep/ declares.
add_library(edgestep SHARED $<TARGET_OBJECTS:edgestep_core>)
add_library(edgestep::edgestep ALIAS edgestep)
target_include_directories(edgestep PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(edgestep PUBLIC cxx_std_20)
target_link_libraries(edgestep PRIVATE edgestep_dependencies)
set_target_properties(edgestep PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

add_executable(edgestep_program)
edgestep_unit(edgestep_program cli FILES cli/*.cpp OPTIONS -O0)  # The commands are thin.
target_include_directories(edgestep_program SYSTEM PRIVATE ${CLI11_INCLUDE_DIR})
target_link_libraries(edgestep_program PRIVATE edgestep_core edgestep_headers edgestep_warnings fmt::fmt)
set_target_properties(edgestep_program PROPERTIES OUTPUT_NAME edgestep
                                                  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
