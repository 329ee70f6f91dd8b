// muparser parses and evaluates. This file only spells a formula in muparser's way, since
// physicists write NumPy's operators and datasets' names may hold any sign, and it refuses what
// muparser would take in another sense than its author.
#include "formats/formula.h"

#include <fmt/ranges.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <regex>
#include <utility>

#include "base/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

constexpr std::size_t longest_formula = 2000;

constexpr std::pair<const char*, double (*)(double)> unary_functions[]{
    {"abs", std::fabs},
    {"acos", std::acos},
    {"asin", std::asin},
    {"asinh", std::asinh},
    {"atan", std::atan},
    {"atanh", std::atanh},
    {"ceil", std::ceil},
    {"cos", std::cos},
    {"cosh", std::cosh},
    {"exp", std::exp},
    {"floor", std::floor},
    {"log", std::log},
    {"log10", std::log10},
    {"log1p", std::log1p},
    {"log2", std::log2},
    {"round", std::nearbyint},
    {"sin", std::sin},
    {"sinh", std::sinh},
    {"sqrt", std::sqrt},
    {"tan", std::tan},
    {"tanh", std::tanh},
    {"isfinite", [](double x) { return std::isfinite(x) ? 1.0 : 0.0; }},
    {"sign", [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }}};

/// As in NumPy, min and max pass a NaN on.
constexpr std::pair<const char*, double (*)(double, double)> binary_functions[]{
    {"atan2", std::atan2},
    {"hypot", std::hypot},
    {"pow", std::pow},
    {"max", [](double x, double y) { return x > y || std::isnan(x) ? x : y; }},
    {"min", [](double x, double y) { return x < y || std::isnan(x) ? x : y; }}};

constexpr std::pair<std::string_view, const char*> numpy_spellings[]{
    {"**", "^"},          {"and", "&&"},        {"or", "||"},       {"arccos", "acos"},
    {"arcsin", "asin"},   {"arcsinh", "asinh"}, {"arctan", "atan"}, {"arctan2", "atan2"},
    {"arctanh", "atanh"}, {"maximum", "max"},   {"minimum", "min"}};

std::vector<std::string> function_names() {
  std::vector<std::string> names{"where"};
  for (const auto& function : unary_functions) names.emplace_back(function.first);
  for (const auto& function : binary_functions) names.emplace_back(function.first);
  std::ranges::sort(names);
  return names;
}

template <class Operation>
double on_bits(double x, double y) {
  const auto is_whole = [](double value) {
    return std::abs(value) < 0x1p53 && value == std::floor(value);
  };
  return is_whole(x) && is_whole(y)
             ? static_cast<double>(Operation()(static_cast<Index>(x), static_cast<Index>(y)))
             : NAN;
}

std::string variable_name(Index number) { return fmt::format("v{}", number); }

/// A formula as muparser reads it.
class Translation {
 public:
  explicit Translation(const std::string& text) : text_(text) {
    static const std::regex token(
        R"(\s+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\*\*|&&|\|\||[<>=!]=|)"
        R"((?:`([^`]+)`|(?:np\.)?([A-Za-z_]\w*))(?:\[\s*(-?\d{1,9})\s*\]|(\s*\())?|[^])");
    for (std::sregex_iterator match(text.begin(), text.end(), token), end; match != end; ++match) {
      place_ = match->position();
      const bool is_name = (*match)[1].matched || (*match)[2].matched;
      spelling += (is_name ? translate_name(*match) : translate_sign(match->str())) + ' ';
      places_.resize(spelling.size(), place_);
    }
  }

  /// `position` is in the spelling.
  [[noreturn]] void fail_at(Index position, std::string_view cause) {
    place_ =
        position >= 0 && position < std::ssize(places_) ? places_[position] : std::ssize(text_);
    fail(cause);
  }

  std::string spelling;
  std::vector<Formula::Variable> variables;

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("the formula is wrong at character {}: {}\n  {}\n  {:>{}}",
                                 place_ + 1, cause, printable(text_), '^', place_ + 1));
  }

  enum class Test { none, comparison, bits };

  /// Languages disagree on what these mean without brackets.
  void meet(Test test) {
    const Test last = std::exchange(last_tests_.back(), test);
    if (last == Test::comparison && test == last)
      fail("comparisons cannot be chained; write a < b and b < c");
    if (last != Test::none && test != last)
      fail("& and | need brackets beside a comparison, as in (a > 1) & (b > 2) or (flags & 4) > 0");
  }

  static std::string respelt(const std::string& token) {
    for (const auto& [numpys, own] : numpy_spellings) {
      if (token == numpys) return own;
    }
    return token;
  }

  std::string translate_name(const std::smatch& match) {
    std::string word = match[2];
    const std::string bracket = match[4].matched ? translate_sign("(") : "";
    if (word == "and" || word == "or") {
      last_tests_.end()[bracket.empty() ? -1 : -2] = Test::none;
      return respelt(word) + bracket;
    }
    if (!bracket.empty()) {
      if (std::ranges::count(function_names(), respelt(word)) > 0) return respelt(word) + bracket;
      fail(fmt::format("there is no function {}; there are {}", quote(word),
                       fmt::join(function_names(), ", ")));
    }
    if (word == "pi" && !match[3].matched) return word;
    const Formula::Variable variable{match[1].str() + word, parse_number<Index>(match[3].str())};
    const Index number = std::ranges::find(variables, variable) - variables.begin();
    if (number == std::ssize(variables)) variables.push_back(variable);
    return variable_name(number);
  }

  std::string translate_sign(const std::string& typed) {
    std::string sign = respelt(typed);
    const auto is_among = [&](std::initializer_list<std::string_view> signs) {
      return std::ranges::count(signs, sign) > 0;
    };
    if (sign == "=") fail("a formula cannot assign; write == to compare");
    if (is_among({"<", ">", "<=", ">=", "==", "!="})) {
      meet(Test::comparison);
    } else if (is_among({"&", "|"})) {
      meet(Test::bits);
    } else if (is_among({"&&", "||", ",", "?", ":"})) {
      if (sign == "," && last_tests_.size() == 1)
        fail("a comma stands only between a function's arguments; decimals take a point");
      last_tests_.back() = Test::none;
    } else if (sign == "(") {
      last_tests_.push_back(Test::none);
    } else if (sign == ")") {
      if (last_tests_.size() == 1) fail("this bracket closes nothing");
      last_tests_.pop_back();
    } else if (sign.size() == 1 && sign.find_first_of("+-*/%^!~ \t\n0123456789") != 0) {
      fail(
          "this sign means nothing; put a name that has other signs than letters, digits and _ "
          "between backticks");
    }
    return sign;
  }

  const std::string& text_;
  Index place_ = 0;
  std::vector<Index> places_;                 ///< in the text, of each character of the spelling
  std::vector<Test> last_tests_{Test::none};  ///< by open bracket
};

const char* cause_of(const mu::ParserError& error) {
  switch (error.GetCode()) {
    case mu::ecMISSING_PARENS:
      return "a bracket is not closed";
    case mu::ecTOO_MANY_PARAMS:
      return "the function has too many arguments";
    case mu::ecTOO_FEW_PARAMS:
      return "the function has too few arguments";
    case mu::ecUNEXPECTED_EOF:
    case mu::ecEMPTY_EXPRESSION:
      return "it ends too early";
    default:
      return "an operator or a value is missing here";
  }
}

}  // namespace

struct Formula::Compiled {
  /// muparser keeps its stack in the parser, so each thread needs one of its own.
  struct Evaluator {
    Evaluator(const std::string& spelling, std::size_t variables) : values(variables) {
      parser.ClearFun();
      parser.ClearConst();
      parser.DefineConst("pi", std::numbers::pi);
      for (const auto& [name, function] : unary_functions) parser.DefineFun(name, function);
      for (const auto& [name, function] : binary_functions) parser.DefineFun(name, function);
      parser.DefineFun(
          "where", +[](double test, double x, double y) { return test != 0 ? x : y; });
      parser.DefineOprt(
          "%", [](double x, double y) { return x - y * std::floor(x / y); }, mu::prMUL_DIV);
      parser.DefineOprt("&", on_bits<std::bit_and<>>, mu::prCMP);
      parser.DefineOprt("|", on_bits<std::bit_or<>>, mu::prCMP - 1);
      parser.DefineInfixOprt("~",
                             [](double x) -> double { return x == 0 || x == 1 ? 1 - x : NAN; });
      parser.DefineInfixOprt("!", [](double x) { return x == 0 ? 1.0 : 0.0; });
      for (Index i = 0; i < std::ssize(values); ++i) parser.DefineVar(variable_name(i), &values[i]);
      parser.SetExpr(spelling);
      parser.Eval();  // The first evaluation parses.
    }

    std::vector<double> values;
    mu::Parser parser;
  };

  std::string text;
  std::string spelling;
  std::vector<Variable> variables;
  std::mutex mutex;
  std::vector<std::unique_ptr<Evaluator>> idle;

  std::unique_ptr<Evaluator> take() {
    // muparser does not promise that two parsers can be made at once.
    static std::mutex making;
    const std::scoped_lock lock(mutex);
    if (idle.empty()) {
      const std::scoped_lock alone(making);
      return std::make_unique<Evaluator>(spelling, variables.size());
    }
    std::unique_ptr<Evaluator> evaluator = std::move(idle.back());
    idle.pop_back();
    return evaluator;
  }

  void give_back(std::unique_ptr<Evaluator> evaluator) {
    const std::scoped_lock lock(mutex);
    idle.push_back(std::move(evaluator));
  }
};

Formula::Formula(std::string text) : compiled_(std::make_shared<Compiled>()) {
  if (text.size() > longest_formula)
    throw InputError(fmt::format("a formula may have up to {} characters", longest_formula));
  compiled_->text = std::move(text);
  Translation translation(compiled_->text);
  compiled_->spelling = translation.spelling;
  compiled_->variables = translation.variables;
  try {
    compiled_->give_back(compiled_->take());
  } catch (const mu::ParserError& error) {
    translation.fail_at(error.GetPos(), cause_of(error));
  }
  if (variables().empty()) translation.fail_at(0, "it names no dataset");
}

const std::string& Formula::text() const { return compiled_->text; }
const std::vector<Formula::Variable>& Formula::variables() const { return compiled_->variables; }

// muparser's own loop over columns starts OpenMP's threads, which run.threads could not bound.
void Formula::evaluate(const std::vector<const double*>& columns, View<double> out) const {
  auto evaluator = compiled_->take();
  for (Index row = 0; row < out.size; ++row) {
    for (std::size_t i = 0; i < columns.size(); ++i) evaluator->values[i] = columns[i][row];
    out[row] = evaluator->parser.Eval();
  }
  compiled_->give_back(std::move(evaluator));
}

}  // namespace edgestep
