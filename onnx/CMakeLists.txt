# A module, so that edgestep builds and starts without Protocol Buffers.
add_library(edgestep_onnx MODULE)
edgestep_unit(edgestep_onnx onnx FILES *.cpp ${PROJECT_SOURCE_DIR}/src/edge_conv/network/maps.cpp
              OPTIONS -O1)
target_link_libraries(edgestep_onnx PRIVATE edgestep_headers edgestep_warnings ${ONNX_PROTO_LIBRARY}
                                            PkgConfig::Protobuf fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(edgestep_onnx SYSTEM PRIVATE ${ONNX_INCLUDE_DIR})
target_compile_definitions(edgestep_onnx PRIVATE ONNX_NAMESPACE=onnx ONNX_ML=1)
set_target_properties(edgestep_onnx PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(edgestep_program edgestep_onnx)
