// Every value is held in a double, and rounded after each operation to the type that NumPy 2 would
// give it. Nothing is reordered or fused. Integers keep their exact value where NumPy's narrow
// types would wrap around, and the rare ones that outgrow a double are computed again in a long
// double.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "formats/formula_tree.h"

namespace edgestep {

struct FormulaOperation {
  /// How the result's type follows from the common type of the operands.
  enum class Yields {
    same,
    number,    ///< the common type, except that flags count as integers
    quotient,  ///< float64 from integers
    real,      ///< from integers, the float that holds them
    flag,
    float32,
    float64
  };
  using Operands = std::array<const double*, 3>;

  std::string_view name;
  Index operands;
  Yields yields;
  void (*on_rows)(const Operands& in, View<double> out);
  long double (*on_integers)(const std::array<long double, 3>& in);
};

namespace {

using Yields = FormulaOperation::Yields;

static_assert(std::numeric_limits<long double>::digits >= 64);

template <class Function>
constexpr FormulaOperation operation(std::string_view name, Yields yields, Function /*function*/) {
  constexpr Index count = std::invocable<Function, double>           ? 1
                          : std::invocable<Function, double, double> ? 2
                                                                     : 3;
  using Call = decltype([]<class T>(T x, [[maybe_unused]] T y, [[maybe_unused]] T z) {
    if constexpr (count == 1) return static_cast<T>(Function()(x));
    if constexpr (count == 2) return static_cast<T>(Function()(x, y));
    if constexpr (count == 3) return static_cast<T>(Function()(x, y, z));
  });
  return {name, count, yields,
          [](const FormulaOperation::Operands& in, View<double> out) {
            for (Index i = 0; i < out.size; ++i) out[i] = Call()(in[0][i], in[1][i], in[2][i]);
          },
          [](const std::array<long double, 3>& in) { return Call()(in[0], in[1], in[2]); }};
}

template <class T>
bool fits_integer(T x) {
  return x >= T{-0x1p63} && x < T{0x1p63} && static_cast<T>(static_cast<Index>(x)) == x;
}

/// The remainder takes the divisor's sign, and the quotient is the one that goes with it.
template <class T>
std::pair<T, T> divide_down(T x, T y) {
  if (y == 0) return {x / y, NAN};
  T rest = fits_integer(x) && fits_integer(y) && y > 0
               ? static_cast<T>(static_cast<Index>(x) % static_cast<Index>(y))
               : std::fmod(x, y);
  T quotient = (x - rest) / y;
  if (rest != 0 && (rest < 0) != (y < 0)) {
    rest += y;
    quotient -= 1;
  }
  return {std::nearbyint(quotient), rest};
}

template <class Bits>
constexpr auto on_bits = []<class T>(T x, T y) -> T {
  if (!fits_integer(x) || !fits_integer(y)) return NAN;
  return static_cast<T>(Bits()(static_cast<Index>(x), static_cast<Index>(y)));
};

constexpr auto to_the_power = [](auto x, auto y) { return y == 2 ? x * x : std::pow(x, y); };
constexpr auto unchanged = [](auto x) { return x; };

template <double (*Function)(double)>
constexpr FormulaOperation real_function(std::string_view name) {
  return operation(name, Yields::real, [](auto x) { return Function(static_cast<double>(x)); });
}

constexpr FormulaOperation bit_inversion =
    operation("invert", Yields::same, [](auto x) { return -1 - x; });

constexpr std::array formula_operations{
    operation("+", Yields::number, std::plus()), operation("-", Yields::number, std::minus()),
    operation("-", Yields::number, std::negate()), operation("*", Yields::same, std::multiplies()),
    operation("/", Yields::quotient, std::divides()),
    operation("//", Yields::number, [](auto x, auto y) { return divide_down(x, y).first; }),
    operation("%", Yields::number, [](auto x, auto y) { return divide_down(x, y).second; }),
    operation("**", Yields::number, to_the_power), operation("^", Yields::number, to_the_power),
    operation("<", Yields::flag, std::less()), operation("<=", Yields::flag, std::less_equal()),
    operation(">", Yields::flag, std::greater()),
    operation(">=", Yields::flag, std::greater_equal()),
    operation("==", Yields::flag, std::equal_to()),
    operation("!=", Yields::flag, std::not_equal_to()),
    operation("&&", Yields::flag, [](auto x, auto y) { return x != 0 && y != 0; }),
    operation("||", Yields::flag, [](auto x, auto y) { return x != 0 || y != 0; }),
    operation("!", Yields::flag, [](auto x) { return x == 0; }),
    operation("~", Yields::same, [](auto x) { return x == 0 || x == 1 ? 1 - x : NAN; }),
    operation("&", Yields::same, on_bits<std::bit_and<>>),
    operation("|", Yields::same, on_bits<std::bit_or<>>),
    operation("<<", Yields::number, [](auto x, auto y) { return x * std::exp2(y); }),
    operation(">>", Yields::number, [](auto x, auto y) { return std::floor(x / std::exp2(y)); }),

    operation("abs", Yields::same, [](auto x) { return std::abs(x); }),
    real_function<std::acos>("acos"), real_function<std::asin>("asin"),
    real_function<std::asinh>("asinh"), real_function<std::atan>("atan"),
    operation("atan2", Yields::real, [](auto y, auto x) { return std::atan2(y, x); }),
    real_function<std::atanh>("atanh"),
    operation("bitwise_xor", Yields::same, on_bits<std::bit_xor<>>),
    operation("ceil", Yields::same, [](auto x) { return std::ceil(x); }),
    real_function<std::cos>("cos"), real_function<std::cosh>("cosh"),
    real_function<std::exp>("exp"), operation("float32", Yields::float32, unchanged),
    operation("float64", Yields::float64, unchanged),
    operation("floor", Yields::same, [](auto x) { return std::floor(x); }),
    operation("hypot", Yields::real, [](auto x, auto y) { return std::hypot(x, y); }),
    operation("isfinite", Yields::flag, [](auto x) { return std::isfinite(x); }),
    real_function<std::log>("log"), real_function<std::log10>("log10"),
    real_function<std::log1p>("log1p"), real_function<std::log2>("log2"),
    // As in NumPy, max and min pass a NaN on.
    operation("max", Yields::same, [](auto x, auto y) { return x > y || std::isnan(x) ? x : y; }),
    operation("min", Yields::same, [](auto x, auto y) { return x < y || std::isnan(x) ? x : y; }),
    operation("pow", Yields::number, to_the_power),
    operation("round", Yields::same, [](auto x) { return std::nearbyint(x); }),
    operation("sign", Yields::same, [](auto x) { return x > 0   ? 1
                                                        : x < 0 ? -1
                                                                : x; }),
    real_function<std::sin>("sin"), real_function<std::sinh>("sinh"),
    real_function<std::sqrt>("sqrt"), real_function<std::tan>("tan"),
    real_function<std::tanh>("tanh"),
    operation("where", Yields::same, [](auto test, auto x, auto y) { return test != 0 ? x : y; })};

bool is_function(const FormulaOperation& operation) {
  return operation.name[0] >= 'a' && operation.name[0] <= 'z';
}

struct ValueType {
  enum class Kind { flag, integer, real };

  Kind kind = Kind::real;
  Index bytes = 8;
  /// Whether the value is made only of numbers in the formula's text. Such a value takes the type
  /// of the data beside it.
  bool is_literal = false;
  /// Whether ~ has inverted the value's bits, and & has not yet chosen among them.
  bool is_inverted = false;

  bool is_real() const { return kind == Kind::real; }
  /// The bytes of the narrowest float that holds all the values of this type, or else of float64.
  Index real_bytes() const { return is_real() ? bytes : std::min<Index>(8, 2 * bytes); }
};

ValueType type_of(const NumberFormat& format) {
  using enum ValueType::Kind;
  if (format.kind == NumberFormat::Kind::brain_floating) return {real, 4};
  return {format.kind == NumberFormat::Kind::boolean ? flag
          : format.is_integer()                      ? integer
                                                     : real,
          format.bytes};
}

NumberFormat format_of(const ValueType& type) {
  using enum NumberFormat::Kind;
  return {type.is_real()                       ? floating
          : type.kind == ValueType::Kind::flag ? boolean
                                               : signed_integer,
          type.bytes};
}

ValueType common_type(ValueType a, ValueType b) {
  if (a.is_literal != b.is_literal) {
    if (a.is_literal) std::swap(a, b);
    return b.kind <= a.kind ? ValueType{a.kind, a.bytes} : ValueType{b.kind};
  }
  const ValueType::Kind kind = std::max(a.kind, b.kind);
  return {kind,
          kind == ValueType::Kind::real ? std::max(a.real_bytes(), b.real_bytes())
                                        : std::max(a.bytes, b.bytes),
          a.is_literal};
}

double round_to_half(double value) {
  if (!std::isfinite(value) || value == 0) return value;
  const int last_place = std::max(std::ilogb(value), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  return std::abs(rounded) > 65504 ? rounded * HUGE_VAL : rounded;
}

void round_to(const ValueType& type, View<double> values) {
  if (!type.is_real()) {
    // An integer has no negative zero, which a division or atan2 would notice.
    for (double& value : values) value += 0.0;
  } else if (type.bytes == 4) {
    for (double& value : values) value = static_cast<float>(value);
  } else if (type.bytes == 2) {
    for (double& value : values) value = round_to_half(value);
  }
}

/// A formula's nodes with the types that its columns give them, and their values in some rows.
class FormulaRun {
 public:
  FormulaRun(const FormulaTree& tree, const std::vector<Formula::Column>& columns, bool in_float64)
      : tree_(tree), columns_(columns) {
    steps_.reserve(tree.nodes.size());
    for (const FormulaTree::Node& node : tree.nodes) {
      Step step{node.operation};
      step.is_constant = !node.variable && std::ranges::all_of(node.operands, [&](Index operand) {
        return steps_[operand].is_constant;
      });
      if (!in_float64) find_types(node, step);
      steps_.push_back(step);
    }
    refuse_inverted(std::ssize(steps_) - 1);
  }

  void evaluate(View<double> out) {
    block_ = std::min<Index>(256, out.size);
    values_ = std::make_unique_for_overwrite<double[]>(steps_.size() * block_);
    const Index last = std::ssize(steps_) - 1;
    for (Index first = 0; first < out.size; first += block_) {
      const RowRange rows{first, std::min(block_, out.size - first)};
      bool is_rounded = false;
      for (Index i = 0; i <= last; ++i) is_rounded |= !compute(i, rows);
      for (Index row = 0; row < rows.count; ++row) {
        out[rows[row]] =
            is_rounded ? static_cast<double>(exact_value(last, rows[row])) : values_of(last)[row];
      }
    }
  }

  ValueType result() const { return steps_.back().result; }

  /// Spells out what compute() does, with a step for each rounding.
  std::vector<Formula::Step> spell() const {
    std::vector<Formula::Step> spelt;
    const auto rounded = [&](const ValueType& type, Index step) {
      if (type.kind == ValueType::Kind::integer) {
        spelt.push_back({});
        spelt.push_back({"where", {step, step, std::ssize(spelt) - 1}});  // It turns −0 into 0.
      } else if (type.is_real() && type.bytes < 8) {
        spelt.push_back({type.bytes == 4 ? "float32" : "float16", {step}});
      } else {
        return step;
      }
      return std::ssize(spelt) - 1;
    };
    std::vector<Index> results;
    for (const FormulaTree::Node& node : tree_.nodes) {
      const Step& step = steps_[results.size()];
      Formula::Step own{step.operation != nullptr ? step.operation->name : "",
                        {},
                        node.variable,
                        static_cast<double>(node.number)};
      for (std::size_t i = 0; i < node.operands.size(); ++i) {
        const Index input = results[node.operands[i]];
        own.inputs.push_back(is_converted(node, step, i) ? rounded(step.working, input) : input);
      }
      spelt.push_back(std::move(own));
      const Index last = std::ssize(spelt) - 1;
      results.push_back(step.operation != nullptr ? rounded(step.result, last) : last);
    }
    return spelt;
  }

 private:
  struct Step {
    const FormulaOperation* operation = nullptr;
    ValueType working;  ///< the type that the operands are converted to
    ValueType result;
    bool is_constant = false;
  };

  /// The first operand of where() only chooses, and has no say in the type.
  static std::size_t first_converted(const FormulaTree::Node& node) {
    return node.operands.size() == 3 ? 1 : 0;
  }

  /// Whether the type that a node works in may be too narrow for its operand i.
  bool is_converted(const FormulaTree::Node& node, const Step& step, std::size_t i) const {
    return i >= first_converted(node) && step.working.is_real() &&
           step.working.bytes <= steps_[node.operands[i]].result.real_bytes();
  }

  void find_types(const FormulaTree::Node& node, Step& step) const {
    using enum ValueType::Kind;
    if (node.operation == nullptr) {
      step.result = node.variable ? type_of(columns_[*node.variable].format)
                                  : ValueType{node.is_integer ? integer : real, 8, true};
      return;
    }
    const ValueType& left = steps_[node.operands[first_converted(node)]].result;
    const ValueType& right = steps_[node.operands.back()].result;
    ValueType type = common_type(left, right);
    if (is_function(*node.operation)) type.is_literal = false;
    const Yields yields = node.operation->yields;
    if (yields == Yields::number) type.kind = std::max(type.kind, integer);
    if (yields == Yields::quotient && !type.is_real()) type = {real, 8, type.is_literal};
    if (yields == Yields::real && !type.is_real())
      type = {real, std::max<Index>(4, type.real_bytes())};
    if (yields == Yields::float32 || yields == Yields::float64)
      type = {real, yields == Yields::float32 ? 4 : 8};
    step.working = type;
    step.result = yields == Yields::flag ? ValueType{flag, 1, type.is_literal} : type;

    const std::string_view name = node.operation->name;
    if (name == "&") {
      step.result.is_inverted = left.is_inverted && right.is_inverted;
      return;
    }
    for (const Index operand : node.operands) refuse_inverted(operand);
    if (name == "~" && type.kind == integer) {
      step.operation = &bit_inversion;
      step.result.is_inverted = !type.is_literal;
    }
    const bool is_square = left.kind == integer && tree_.nodes[node.operands.back()].number == 2;
    if (name == "^" && !type.is_real() && !type.is_literal && !is_square) {
      tree_.fail(node.place,
                 "between integers or comparisons, NumPy takes ^ for an exclusive or; write ** for "
                 "a power, != between comparisons, or bitwise_xor(a, b)");
    }
  }

  /// NumPy's ~ turns the integers 0 and 1 into -1 and -2, which would both pass a cut.
  void refuse_inverted(Index node) const {
    if (!steps_[node].result.is_inverted) return;
    tree_.fail(tree_.nodes[node].place,
               "~ turns the bits of an integer, which serves only for a mask, as in ~flags & 4; "
               "write x == 0 for the opposite of a flag");
  }

  double* values_of(Index node) const { return &values_[node * block_]; }

  static void apply(const Step& step, const FormulaOperation::Operands& in, View<double> out) {
    step.operation->on_rows(in, out);
    round_to(step.result, out);
  }

  /// Computes one node in some rows. Returns false if a value is an integer that may have been
  /// rounded.
  bool compute(Index index, RowRange rows) {
    const FormulaTree::Node& node = tree_.nodes[index];
    const Step& step = steps_[index];
    const View<double> out{values_of(index), step.is_constant ? 1 : rows.count};
    if (node.variable) {
      std::copy_n(columns_[*node.variable].values + rows.first, rows.count, out.data);
    } else if (node.operation == nullptr) {
      out[0] = static_cast<double>(node.number);
    } else {
      FormulaOperation::Operands in{};
      in.fill(values_of(node.operands[0]));
      for (std::size_t i = 0; i < node.operands.size(); ++i) {
        const Index operand = node.operands[i];
        if (is_converted(node, step, i)) round_to(step.working, {values_of(operand), out.size});
        in[i] = values_of(operand);
      }
      apply(step, in, out);
    }
    if (step.is_constant) std::fill_n(out.data + 1, rows.count - 1, out[0]);
    // A remainder can be small though a term of its quotient was not, hence the margin.
    return step.result.kind != ValueType::Kind::integer ||
           std::ranges::none_of(out, [](double value) { return std::abs(value) >= 0x1p52; });
  }

  long double exact_value(Index index, Index row) const {
    const FormulaTree::Node& node = tree_.nodes[index];
    const Step& step = steps_[index];
    if (node.variable) return columns_[*node.variable].values[row];
    if (node.operation == nullptr) return node.number;
    std::array<long double, 3> in{};
    std::array<double, 3> reals{};
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      reals[i] = static_cast<double>(in[i] = exact_value(node.operands[i], row));
      if (i >= first_converted(node)) round_to(step.working, {&reals[i], 1});
    }
    if (step.working.is_real()) {
      double value = 0;
      apply(step, {reals.data(), &reals[1], &reals[2]}, {&value, 1});
      return value;
    }
    const long double value = step.operation->on_integers(in) + 0.0L;
    if (std::isfinite(value) && std::abs(value) > 0x1p63L && !step.result.is_literal) {
      tree_.fail(node.place,
                 "this gives an integer of over 64 bits; write float64(x) for an operand");
    }
    return value;
  }

  const FormulaTree& tree_;
  const std::vector<Formula::Column>& columns_;
  std::vector<Step> steps_;
  Index block_ = 0;
  std::unique_ptr<double[]> values_;  ///< a block of rows for each node
};

}  // namespace

const FormulaOperation* find_operation(std::string_view name, Index operands) {
  const auto* const found = std::ranges::find_if(formula_operations, [&](const auto& operation) {
    return operation.name == name && operation.operands == operands;
  });
  return found != formula_operations.end() ? found : nullptr;
}

Index count_arguments(std::string_view function) {
  const auto* const found =
      std::ranges::find(formula_operations, function, &FormulaOperation::name);
  return found != formula_operations.end() ? found->operands : 0;
}

std::vector<std::string_view> function_names() {
  std::vector<std::string_view> names;
  for (const FormulaOperation& operation : formula_operations) {
    if (is_function(operation)) names.push_back(operation.name);
  }
  return names;
}

void Formula::evaluate(const std::vector<Column>& columns, View<double> out) const {
  FormulaRun(*tree_, columns, is_in_float64_).evaluate(out);
}

NumberFormat Formula::result_format(const std::vector<Column>& columns) const {
  return format_of(FormulaRun(*tree_, columns, is_in_float64_).result());
}

std::vector<Formula::Step> Formula::steps(const std::vector<Column>& columns) const {
  return FormulaRun(*tree_, columns, is_in_float64_).spell();
}

NumberFormat summary_format(Formula::Summary summary, NumberFormat values) {
  using enum Formula::Summary;
  using Kind = NumberFormat::Kind;
  if (summary == min || summary == max) return values;
  if (summary == count || (summary == sum && values.is_integer())) return {Kind::signed_integer, 8};
  return {Kind::floating, values.is_integer() ? 8 : std::max<Index>(4, values.bytes)};
}

double summarise(Formula::Summary summary, Formula::Column values, Index count) {
  using Summary = Formula::Summary;
  if (summary == Summary::count || count == 0) return static_cast<double>(count);
  const View<const double> all{values.values, count};
  if (summary == Summary::min || summary == Summary::max) {
    if (std::ranges::any_of(all, [](double value) { return std::isnan(value); })) return NAN;
    return summary == Summary::min ? std::ranges::min(all) : std::ranges::max(all);
  }
  double result = std::accumulate(all.begin(), all.end(), 0.0);
  if (summary == Summary::mean) result /= static_cast<double>(count);
  round_to(type_of(summary_format(summary, values.format)), {&result, 1});
  return result;
}

}  // namespace edgestep
