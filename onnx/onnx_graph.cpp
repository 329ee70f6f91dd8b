#include "onnx_graph.h"

#include <algorithm>

#include "edgestep/error.h"
#include "formats/arrays/binary_numbers.h"

namespace edgestep {
namespace {

void describe_value(onnx::ValueInfoProto& value, const std::string& name, OnnxGraph::Type type,
                    const OnnxGraph::Dimensions& dimensions) {
  value.set_name(name);
  onnx::TypeProto::Tensor& tensor = *value.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(type);
  for (const auto& dimension : dimensions) {
    auto& added = *tensor.mutable_shape()->add_dim();
    if (const auto* size = std::get_if<Index>(&dimension)) {
      added.set_dim_value(*size);
    } else {
      added.set_dim_param(std::get<std::string>(dimension));
    }
  }
}

}  // namespace

// Operator set 18 is the first that can scatter a maximum.
OnnxGraph::OnnxGraph() {
  model_.set_ir_version(8);
  model_.add_opset_import()->set_version(18);
  model_.set_producer_name("edgestep");
  model_.set_producer_version(EDGESTEP_VERSION);
  graph_.set_name("edge_conv");
}

OnnxGraph::Name OnnxGraph::input(const Name& name, Type type, const Dimensions& dimensions) {
  describe_value(*graph_.add_input(), name, type, dimensions);
  return name;
}

void OnnxGraph::output(const Name& name, const Name& value, const Dimensions& dimensions,
                       Type type) {
  if (std::ranges::count(graph_.input(), name, &onnx::ValueInfoProto::name) > 0) {
    throw InputError(
        "the dataset '" + name +
        "' has the name of an output, which ONNX does not allow; export without --raw");
  }
  apply("Identity", {value});
  graph_.mutable_node()->rbegin()->set_output(0, name);
  describe_value(*graph_.add_output(), name, type, dimensions);
}

std::vector<OnnxGraph::Name> OnnxGraph::input_names() const {
  std::vector<Name> names;
  for (const onnx::ValueInfoProto& input : graph_.input()) names.push_back(input.name());
  return names;
}

void OnnxGraph::describe(const std::string& key, const std::string& value) {
  auto& entry = *model_.add_metadata_props();
  entry.set_key(key);
  entry.set_value(value);
}

onnx::TensorProto& OnnxGraph::add_tensor(Type type, const std::vector<Index>& shape,
                                         std::string_view bytes) {
  onnx::TensorProto& tensor = *graph_.add_initializer();
  tensor.set_name("constant_" + std::to_string(values_++));
  tensor.set_data_type(type);
  for (const Index size : shape) tensor.add_dims(size);
  tensor.set_raw_data(std::string(bytes));
  return tensor;
}

OnnxGraph::Name OnnxGraph::constant(const Tensor& tensor) {
  return add_tensor(onnx::TensorProto::FLOAT, tensor.shape, bytes_of(view_of(tensor.values)))
      .name();
}

OnnxGraph::Name OnnxGraph::doubles(View<const double> values) {
  return add_tensor(onnx::TensorProto::DOUBLE, {values.size}, bytes_of(values)).name();
}

OnnxGraph::Name OnnxGraph::integers(const std::vector<Index>& values) {
  return add_tensor(onnx::TensorProto::INT64, {std::ssize(values)}, bytes_of(view_of(values)))
      .name();
}

OnnxGraph::Name OnnxGraph::integer(Index value) {
  return add_tensor(onnx::TensorProto::INT64, {}, bytes_of(View<const Index>{&value, 1})).name();
}

OnnxGraph::Name OnnxGraph::apply(const std::string& kind, const std::vector<Name>& inputs,
                                 const Attributes& attributes, int outputs) {
  onnx::NodeProto& node = *graph_.add_node();
  node.set_op_type(kind);
  for (const Name& name : inputs) node.add_input(name);
  while (node.output_size() < outputs) node.add_output(kind + '_' + std::to_string(values_++));
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const auto* whole = std::get_if<int>(&value)) {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(*whole);
    } else if (const auto* real = std::get_if<float>(&value)) {
      attribute.set_type(onnx::AttributeProto::FLOAT);
      attribute.set_f(*real);
    } else {
      attribute.set_type(onnx::AttributeProto::STRING);
      attribute.set_s(std::get<std::string>(value));
    }
  }
  return node.output(outputs - 1);
}

}  // namespace edgestep
