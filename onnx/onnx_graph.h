#pragma once

#include <onnx/onnx_pb.h>

#include <variant>

#include "edge_conv/network/parameters.h"

namespace edgestep {

/// An ONNX model under construction. A value is known by its name.
class OnnxGraph {
 public:
  using Name = std::string;
  using Type = onnx::TensorProto::DataType;
  using Attributes = std::map<std::string, std::variant<int, float, std::string>>;
  /// Each dimension is a size, or the name of a size that varies.
  using Dimensions = std::vector<std::variant<Index, std::string>>;

  OnnxGraph();

  Name input(const Name& name, Type type, const Dimensions& dimensions);
  void output(const Name& name, const Name& value, const Dimensions& dimensions,
              Type type = onnx::TensorProto::FLOAT);
  std::vector<Name> input_names() const;
  void describe(const std::string& key, const std::string& value);

  Name constant(const Tensor& tensor);
  Name scalar(float value) { return constant({{}, {value}}); }
  Name doubles(View<const double> values);
  Name integers(const std::vector<Index>& values);
  Name integer(Index value);

  /// Adds an operator, and returns the last of its outputs.
  Name apply(const std::string& kind, const std::vector<Name>& inputs,
             const Attributes& attributes = {}, int outputs = 1);
  Name cast(const Name& value, Type type) { return apply("Cast", {value}, {{"to", type}}); }
  Name unsqueeze(const Name& value, Index axis) {
    return apply("Unsqueeze", {value, integers({axis})});
  }
  Name columns(const Name& matrix, const std::vector<Index>& chosen) {
    return apply("Gather", {matrix, integers(chosen)}, {{"axis", 1}});
  }
  Name side_by_side(const std::vector<Name>& matrices) {
    return apply("Concat", matrices, {{"axis", 1}});
  }

  std::string serialise() const { return model_.SerializeAsString(); }

 private:
  onnx::TensorProto& add_tensor(Type type, const std::vector<Index>& shape, std::string_view bytes);

  onnx::ModelProto model_;
  onnx::GraphProto& graph_ = *model_.mutable_graph();
  Index values_ = 0;
};

}  // namespace edgestep
