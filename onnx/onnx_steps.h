#pragma once

#include "edge_conv/deployment/raw_program.h"
#include "onnx_graph.h"

namespace edgestep {

/// A RawProgram in ONNX's operators. The constructor adds the program's inputs and all its steps.
class OnnxSteps {
 public:
  using Name = OnnxGraph::Name;

  OnnxSteps(OnnxGraph& graph, const RawProgram& program);

  /// A float32 matrix with these steps for its columns. It is all zeros if there is a fault.
  Name matrix(const std::vector<Index>& steps) const;
  Name whole_numbers(Index step) const { return to_integers(values_[step]); }
  /// Turns all of an output into NaN if there is a fault.
  Name mark_fault(const Name& output) const;

 private:
  using Names = std::vector<Name>;

  Name translate(const RawStep& step, const Names& in) const;
  // Each of these four returns "" for an operation that is not of its kind.
  Name on_lists(const RawStep& step, const Names& in) const;
  Name arithmetic(std::string_view operation, const Names& in) const;
  Name logic(std::string_view operation, const Names& in) const;
  Name function(std::string_view operation, const Names& in) const;

  Name number(double value) const { return graph_.doubles({&value, 1}); }
  Name to_doubles(const Name& values) const {
    return graph_.cast(values, onnx::TensorProto::DOUBLE);
  }
  Name to_integers(const Name& values) const {
    return graph_.cast(values, onnx::TensorProto::INT64);
  }
  Name is_true(const Name& values) const { return graph_.cast(values, onnx::TensorProto::BOOL); }
  Name choose(const Name& test, const Name& x, const Name& y) const {
    return graph_.apply("Where", {test, x, y});
  }
  Name in_float32(const char* kind, const Name& values) const;
  Name places(const Name& values) const;
  Name remainder(const Name& x, const Name& y) const;
  Name angle(const Name& y, const Name& x) const;
  Name largest(const Name& values, Index count) const;
  Name random_priorities(const Name& values) const;

  OnnxGraph& graph_;
  const RawProgram& program_;
  Names values_;  ///< by step
};

}  // namespace edgestep
