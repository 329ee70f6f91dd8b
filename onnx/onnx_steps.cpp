// Every value is a double, as it is in edgestep's formulas. ONNX Runtime has some functions only
// for float32, and those are computed in it.
#include "onnx_steps.h"

#include <array>
#include <cmath>
#include <map>
#include <numbers>

#include "base/random.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

using Operators = std::map<std::string_view, const char*>;

const char* find_operator(const Operators& operators, std::string_view operation) {
  const auto found = operators.find(operation);
  return found != operators.end() ? found->second : nullptr;
}

void add_input(OnnxGraph& graph, const StoredInput& input) {
  using Rows = StoredInput::Rows;
  OnnxGraph::Dimensions shape{1};
  if (input.rows != Rows::graph)
    shape[0] = input.rows == Rows::nodes ? "nodes" : input.name + "_rows";
  if (input.columns > 0) shape.emplace_back(input.columns);
  graph.input(input.name,
              input.format.is_integer()     ? onnx::TensorProto::INT64
              : input.format.fits_float32() ? onnx::TensorProto::FLOAT
                                            : onnx::TensorProto::DOUBLE,
              shape);
}

}  // namespace

OnnxSteps::OnnxSteps(OnnxGraph& graph, const RawProgram& program)
    : graph_(graph), program_(program) {
  for (const StoredInput& input : program.inputs) add_input(graph, input);
  for (const RawStep& step : program.steps) {
    Names inputs;
    for (const Index input : step.inputs) inputs.push_back(values_[input]);
    values_.push_back(translate(step, inputs));
  }
}

OnnxSteps::Name OnnxSteps::matrix(const std::vector<Index>& steps) const {
  Names columns;
  for (const Index step : steps) columns.push_back(graph_.unsqueeze(values_[step], 1));
  return choose(graph_.apply("Equal", {values_[program_.fault], number(0)}),
                graph_.cast(graph_.side_by_side(columns), onnx::TensorProto::FLOAT),
                graph_.scalar(0));
}

OnnxSteps::Name OnnxSteps::mark_fault(const Name& output) const {
  return graph_.apply("Add",
                      {output, graph_.cast(values_[program_.fault], onnx::TensorProto::FLOAT)});
}

OnnxSteps::Name OnnxSteps::translate(const RawStep& step, const Names& in) const {
  if (Name result = on_lists(step, in); !result.empty()) return result;
  for (const auto kind : {&OnnxSteps::arithmetic, &OnnxSteps::logic, &OnnxSteps::function}) {
    if (Name result = (this->*kind)(step.operation, in); !result.empty()) return result;
  }
  throw Error("a formula's " + std::string(step.operation) + " cannot be written in ONNX");
}

OnnxSteps::Name OnnxSteps::on_lists(const RawStep& step, const Names& in) const {
  OnnxGraph& graph = graph_;
  const std::string_view operation = step.operation;
  if (operation == "numbers") return graph.doubles(view_of(step.numbers));
  if (operation == "column") {
    const StoredInput& input = program_.inputs[static_cast<Index>(step.numbers[0])];
    if (input.columns == 0) return to_doubles(input.name);
    const Name column = graph.integer(static_cast<Index>(step.numbers[1]));
    return to_doubles(graph.apply("Gather", {input.name, column}, {{"axis", 1}}));
  }
  if (operation == "places") return to_doubles(places(in[0]));
  if (operation == "count") return to_doubles(graph.apply("Shape", in));
  if (const char* kind = find_operator(
          {{"sum", "ReduceSum"}, {"least", "ReduceMin"}, {"greatest", "ReduceMax"}}, operation))
    return choose(is_true(graph.apply("Shape", in)), graph.apply(kind, in), number(0));
  if (operation == "spread") return graph.apply("Expand", {in[0], graph.apply("Shape", {in[1]})});
  if (operation == "take") return graph.apply("Gather", {in[0], to_integers(in[1])});
  if (operation == "nonzero")
    return to_doubles(graph.apply("Compress", {places(in[0]), is_true(in[0])}, {{"axis", 0}}));
  if (operation == "largest") return largest(in[0], static_cast<Index>(step.numbers[0]));
  return operation == "random" ? random_priorities(in[0]) : "";
}

OnnxSteps::Name OnnxSteps::arithmetic(std::string_view operation, const Names& in) const {
  OnnxGraph& graph = graph_;
  if (operation == "-" && in.size() == 1) return graph.apply("Neg", in);
  static const Operators alike{{"+", "Add"},  {"-", "Sub"}, {"*", "Mul"},  {"/", "Div"},
                               {"**", "Pow"}, {"^", "Pow"}, {"pow", "Pow"}};
  if (const char* kind = find_operator(alike, operation)) return graph.apply(kind, in);
  if (operation == "%") return remainder(in[0], in[1]);
  if (operation == "//") {
    const Name rest = choose(is_true(in[1]), remainder(in[0], in[1]), number(0));
    return graph.apply("Round", {graph.apply("Div", {graph.apply("Sub", {in[0], rest}), in[1]})});
  }
  if (operation == "<<" || operation == ">>") {
    const Names shifted{in[0], graph.apply("Pow", {number(2), in[1]})};
    return operation == "<<" ? graph.apply("Mul", shifted)
                             : graph.apply("Floor", {graph.apply("Div", shifted)});
  }
  if (operation == "float64") return in[0];
  if (operation == "float32") return to_doubles(graph.cast(in[0], onnx::TensorProto::FLOAT));
  return operation == "float16" ? to_doubles(graph.cast(in[0], onnx::TensorProto::FLOAT16)) : "";
}

OnnxSteps::Name OnnxSteps::logic(std::string_view operation, const Names& in) const {
  OnnxGraph& graph = graph_;
  const auto opposite = [&](const Name& test) { return to_doubles(graph.apply("Not", {test})); };
  static const Operators comparisons{{"<", "Less"},
                                     {"<=", "LessOrEqual"},
                                     {"==", "Equal"},
                                     {">", "Greater"},
                                     {">=", "GreaterOrEqual"}};
  if (const char* kind = find_operator(comparisons, operation))
    return to_doubles(graph.apply(kind, in));
  if (operation == "!=") return opposite(graph.apply("Equal", in));
  if (operation == "!") return opposite(is_true(in[0]));
  if (const char* kind = find_operator({{"&&", "And"}, {"||", "Or"}}, operation))
    return to_doubles(graph.apply(kind, {is_true(in[0]), is_true(in[1])}));
  if (operation == "where") return choose(is_true(in[0]), in[1], in[2]);
  if (operation == "isfinite")
    return to_doubles(graph.apply("Less", {graph.apply("Abs", in), number(INFINITY)}));
  if (operation == "invert") return graph.apply("Sub", {number(-1), in[0]});
  // These two give NaN for a value that has no bits to work on.
  if (operation == "~") {
    return choose(graph.apply("Equal", {in[0], to_doubles(is_true(in[0]))}),
                  opposite(is_true(in[0])), number(NAN));
  }
  const char* bitwise = find_operator(
      {{"&", "BitwiseAnd"}, {"|", "BitwiseOr"}, {"bitwise_xor", "BitwiseXor"}}, operation);
  if (bitwise == nullptr) return "";
  const auto is_whole = [&](const Name& x) {
    return graph.apply("Equal", {x, to_doubles(to_integers(x))});
  };
  return choose(graph.apply("And", {is_whole(in[0]), is_whole(in[1])}),
                to_doubles(graph.apply(bitwise, {to_integers(in[0]), to_integers(in[1])})),
                number(NAN));
}

OnnxSteps::Name OnnxSteps::function(std::string_view operation, const Names& in) const {
  OnnxGraph& graph = graph_;
  static const Operators of_doubles{
      {"abs", "Abs"},     {"ceil", "Ceil"}, {"exp", "Exp"}, {"floor", "Floor"}, {"log", "Log"},
      {"round", "Round"}, {"sign", "Sign"}, {"sin", "Sin"}, {"sqrt", "Sqrt"},   {"tanh", "Tanh"}};
  static const Operators of_floats{{"acos", "Acos"}, {"asin", "Asin"},   {"asinh", "Asinh"},
                                   {"atan", "Atan"}, {"atanh", "Atanh"}, {"cosh", "Cosh"},
                                   {"sinh", "Sinh"}};
  if (const char* kind = find_operator(of_doubles, operation)) return graph.apply(kind, in);
  if (const char* kind = find_operator(of_floats, operation)) return in_float32(kind, in[0]);
  if (const char* kind = find_operator({{"max", "Greater"}, {"min", "Less"}}, operation)) {
    const Name is_nan = graph.apply("Not", {graph.apply("Equal", {in[0], in[0]})});
    return choose(graph.apply("Or", {graph.apply(kind, in), is_nan}), in[0], in[1]);
  }
  if (operation == "cos" || operation == "tan") {
    const Name cosine =
        graph.apply("Sin", {graph.apply("Add", {in[0], number(std::numbers::pi / 2)})});
    return operation == "cos" ? cosine : graph.apply("Div", {graph.apply("Sin", in), cosine});
  }
  if (operation == "log2" || operation == "log10") {
    // Rounding in the quotient must not take log10(1000) below 3, where floor() would notice.
    const double base = operation == "log2" ? 2 : 10;
    const Name quotient = graph.apply("Div", {graph.apply("Log", in), number(std::log(base))});
    const Name whole = graph.apply("Round", {quotient});
    return choose(graph.apply("Equal", {graph.apply("Pow", {number(base), whole}), in[0]}), whole,
                  quotient);
  }
  if (operation == "log1p") {
    return choose(graph.apply("Less", {graph.apply("Abs", in), number(1e-8)}), in[0],
                  graph.apply("Log", {graph.apply("Add", {in[0], number(1)})}));
  }
  if (operation == "hypot") {
    return graph.apply("Sqrt", {graph.apply("Add", {graph.apply("Mul", {in[0], in[0]}),
                                                    graph.apply("Mul", {in[1], in[1]})})});
  }
  return operation == "atan2" ? angle(in[0], in[1]) : "";
}

OnnxSteps::Name OnnxSteps::in_float32(const char* kind, const Name& values) const {
  return to_doubles(graph_.apply(kind, {graph_.cast(values, onnx::TensorProto::FLOAT)}));
}

OnnxSteps::Name OnnxSteps::places(const Name& values) const {
  return graph_.apply("Range",
                      {graph_.integer(0), graph_.apply("Size", {values}), graph_.integer(1)});
}

/// ONNX's remainder of floats has the dividend's sign, and a formula's has the divisor's.
OnnxSteps::Name OnnxSteps::remainder(const Name& x, const Name& y) const {
  const Name rest = graph_.apply("Mod", {x, y}, {{"fmod", 1}});
  const Name signs = graph_.apply("Mul", {rest, graph_.apply("Sign", {y})});
  return choose(graph_.apply("Less", {signs, number(0)}), graph_.apply("Add", {rest, y}), rest);
}

OnnxSteps::Name OnnxSteps::angle(const Name& y, const Name& x) const {
  OnnxGraph& graph = graph_;
  // The reciprocal shows the sign of a zero too, which decides between π and −π.
  const auto is_negative = [&](const Name& value) {
    return graph.apply("Less", {graph.apply("Div", {number(1), value}), number(0)});
  };
  const Name slope = choose(is_true(y), graph.apply("Div", {y, x}), y);
  const Name near = in_float32("Atan", slope);
  const Name turn = choose(is_negative(y), number(-std::numbers::pi), number(std::numbers::pi));
  return choose(is_negative(x), graph.apply("Add", {near, turn}), near);
}

OnnxSteps::Name OnnxSteps::largest(const Name& values, Index count) const {
  const Name kept =
      graph_.apply("Min", {graph_.apply("Shape", {values}), graph_.integers({count})});
  const Name chosen = to_doubles(graph_.apply("TopK", {values, kept}, {}, 2));
  const Name order = graph_.apply("TopK", {chosen, kept}, {{"largest", 0}}, 2);
  return graph_.apply("Gather", {chosen, order});
}

/// Repeats philox() and unit() of base/random.h, for the stream that NodeCuts draws from. Each word
/// of 32 bits is held in a uint64, which has room for a product.
OnnxSteps::Name OnnxSteps::random_priorities(const Name& values) const {
  OnnxGraph& graph = graph_;
  const auto words = [&](const Name& whole) {
    return graph.cast(whole, onnx::TensorProto::UINT64);
  };
  const auto word = [&](Index value) { return words(graph.integers({value})); };
  const auto shift = [&](const Name& x, const char* direction, Index bits) {
    return graph.apply("BitShift", {x, word(bits)}, {{"direction", direction}});
  };
  const auto low = [&](const Name& x) { return graph.apply("BitwiseAnd", {x, word(0xFFFFFFFF)}); };
  // Not every runtime multiplies uint64, but a product of int64 has the same bits.
  const auto times = [&](const Name& x, Index factor) {
    return words(graph.apply("Mul", {to_integers(x), graph.integers({factor})}));
  };
  const auto mix = [&](const Name& product, const Name& x, const Name& key) {
    return graph.apply("BitwiseXor",
                       {graph.apply("BitwiseXor", {shift(product, "RIGHT", 32), x}), key});
  };

  const Name nodes = words(places(values));
  std::array<Name, 4> counter{shift(nodes, "RIGHT", 1), word(0),
                              word(static_cast<Index>(RandomUse::node_limit) << 24), word(0)};
  for (Index round = 0; round < 10; ++round) {
    const Name low_key =
        graph.apply("Add", {graph.apply("Shape", {values}), graph.integers({round * 0x9E3779B9})});
    const Name first = times(counter[0], 0xD2511F53);
    const Name second = times(counter[2], 0xCD9E8D57);
    counter = {mix(second, counter[1], low(words(low_key))), low(second),
               mix(first, counter[3], low(word(round * 0xBB67AE85))), low(first)};
  }
  const auto half = [&](const Name& high, const Name& rest) {
    return to_doubles(
        graph.apply("BitwiseOr", {shift(high, "LEFT", 21), shift(rest, "RIGHT", 11)}));
  };
  return choose(is_true(to_integers(graph.apply("BitwiseAnd", {nodes, word(1)}))),
                half(counter[2], counter[3]), half(counter[0], counter[1]));
}

}  // namespace edgestep
