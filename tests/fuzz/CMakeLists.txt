if(NOT EDGESTEP_FUZZ)
  # Compiled only, so that the tests' build and the lint see it.
  add_library(fuzz_parsers OBJECT parsers.cpp)
  target_link_libraries(fuzz_parsers PRIVATE edgestep_headers edgestep_dependencies edgestep_warnings)
  return()
endif()

# The readers alone: the rest of the library takes as long again to compile.
set(patterns core/*.cpp config/*.cpp io/text/*.cpp io/edges/*.cpp io/arrays/*.cpp)
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/src/)
file(GLOB sources CONFIGURE_DEPENDS ${patterns})
foreach(name backend/device_request graph/graph graph/node_ids io/graph_builder io/graph_input
             io/graph_sets/tu_folder io/input_file io/output_file)
  list(APPEND sources ${PROJECT_SOURCE_DIR}/src/${name}.cpp)
endforeach()
add_executable(fuzz_parsers parsers.cpp ${sources})
target_link_libraries(fuzz_parsers PRIVATE edgestep_headers edgestep_dependencies)
target_include_directories(fuzz_parsers PRIVATE ${LZF_INCLUDE_DIR})
set(checks -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(fuzz_parsers PRIVATE ${checks} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
target_link_options(fuzz_parsers PRIVATE ${checks})
