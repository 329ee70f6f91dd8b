// Parses a formula with Python's precedence, and refuses what its author may have meant otherwise.
#include "formats/formula.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numbers>
#include <regex>
#include <utility>

#include "base/text.h"
#include "edgestep/error.h"
#include "formats/formula_tree.h"

namespace edgestep {
namespace {

constexpr std::size_t longest_formula = 2000;

/// How tightly an operator holds its operands, from the loosest.
enum class Binding {
  choice,
  either,
  both,
  comparison,
  bit_or,
  bit_and,
  shift,
  sum,
  product,
  sign,
  power,
  value
};

std::optional<Binding> binding_of(const std::string& text) {
  using enum Binding;
  static const std::map<std::string, Binding> bindings{
      {"?", choice},      {"||", either},    {"&&", both},       {"<", comparison},
      {"<=", comparison}, {">", comparison}, {">=", comparison}, {"==", comparison},
      {"!=", comparison}, {"|", bit_or},     {"&", bit_and},     {"<<", shift},
      {">>", shift},      {"+", sum},        {"-", sum},         {"*", product},
      {"/", product},     {"//", product},   {"%", product},     {"**", power},
      {"^", power}};
  const auto found = bindings.find(text);
  return found != bindings.end() ? std::optional(found->second) : std::nullopt;
}

const std::map<std::string, Formula::Summary>& summary_functions() {
  using enum Formula::Summary;
  static const std::map<std::string, Formula::Summary> functions{
      {"graph_max", max}, {"graph_mean", mean}, {"graph_min", min}, {"graph_sum", sum}};
  return functions;
}

template <class T>
Index find_or_add(std::vector<T>& all, const T& one) {
  const Index index = std::ranges::find(all, one) - all.begin();
  if (index == std::ssize(all)) all.push_back(one);
  return index;
}

std::string own_function_name(const std::string& name) {
  if (name == "maximum" || name == "minimum") return name.substr(0, 3);
  return name.starts_with("arc") ? 'a' + name.substr(3) : name;
}

class FormulaParser {
 public:
  explicit FormulaParser(FormulaTree& tree) : tree_(tree) {
    static const std::regex pattern(
        R"(\s+|((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|\*\*|//|<<|>>|&&|\|\||[<>=!]=|)"
        R"((?:`([^`]+)`|(?:np\.)?([A-Za-z_]\w*))(?:\[\s*(-?\d{1,9})\s*\])?|[^])");
    const std::string& text = tree.text;
    for (std::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end;
         ++match) {
      Token token{match->position(), match->str()};
      if (std::isspace(static_cast<unsigned char>(token.text[0])) != 0) continue;
      token.is_number = (*match)[1].matched;
      if (token.text == "and" || token.text == "or") {
        token.text = token.text == "and" ? "&&" : "||";
      } else if ((*match)[2].matched || (*match)[3].matched) {
        token.variable = {match->str(2) + match->str(3), parse_number<Index>(match->str(4))};
        token.is_word = (*match)[3].matched && !(*match)[4].matched;
      }
      tokens_.push_back(std::move(token));
    }
    tokens_.push_back({std::ssize(text)});
  }

  void parse() {
    expression(Binding::choice);
    if (next().text == ")") tree_.fail(next().place, "this bracket closes nothing");
    if (!next().text.empty()) refuse_next();
    if (tree_.operands.empty()) tree_.fail(0, "it names no dataset");
  }

 private:
  struct Token {
    Index place = 0;
    std::string text;  ///< empty at the end
    bool is_number = false;
    bool is_word = false;  ///< a name without backticks or a column, which may be a function's
    std::optional<Formula::Variable> variable;
  };

  struct Term {
    Index node = 0;
    /// The binding of the term's outermost operator, unless that is in brackets.
    Binding binding = Binding::value;
  };

  const Token& next() const { return tokens_[read_]; }
  bool take(std::string_view sign) {
    if (next().text != sign) return false;
    ++read_;
    return true;
  }

  [[noreturn]] void refuse_next() const {
    const std::string& text = next().text;
    const bool is_known =
        next().is_number || next().variable || binding_of(text) || text.find_first_of("():!~") == 0;
    tree_.fail(next().place,
               text.empty()  ? "it ends too early"
               : text == "=" ? "a formula cannot assign; write == to compare"
               : text == ","
                   ? "a comma stands only between a function's arguments; decimals take a point"
               : is_known ? "an operator or a value is missing here"
                          : "this sign means nothing; put a name that has other signs than "
                            "letters, digits and _ between backticks");
  }

  void close_bracket() {
    if (next().text.empty()) tree_.fail(next().place, "a bracket is not closed");
    if (!take(")")) refuse_next();
  }

  Term add(FormulaTree::Node node) {
    tree_.nodes.push_back(std::move(node));
    return {std::ssize(tree_.nodes) - 1};
  }
  Term apply(const Token& token, std::string_view name, const std::vector<Index>& operands) {
    return add({token.place, find_operation(name, std::ssize(operands)), operands});
  }

  /// Reads on until an operator that is looser than `loosest`.
  Term expression(Binding loosest) {
    Term left = operand();
    while (const std::optional<Binding> binding = binding_of(next().text)) {
      if (*binding < loosest) break;
      const Token& sign = tokens_[read_++];
      left = *binding == Binding::choice ? choice(sign, left) : binary(sign, *binding, left);
      left.binding = *binding;
    }
    return left;
  }

  Term choice(const Token& sign, Term test) {
    const Term chosen = expression(Binding::choice);
    if (!take(":")) refuse_next();
    return apply(sign, "where", {test.node, chosen.node, expression(Binding::choice).node});
  }

  Term binary(const Token& sign, Binding binding, Term left) {
    const auto tighter = static_cast<Binding>(static_cast<int>(binding) + 1);
    const Term right = expression(binding == Binding::power ? binding : tighter);
    // Languages disagree on what the combinations below mean without brackets.
    for (const Term side : {left, right}) {
      if (binding != Binding::comparison) break;
      if (side.binding == binding)
        tree_.fail(sign.place, "comparisons cannot be chained; write a < b and b < c");
      if (side.binding == Binding::bit_or || side.binding == Binding::bit_and) {
        tree_.fail(sign.place,
                   "& and | need brackets beside a comparison, as in (a > 1) & (b > 2) or (flags & "
                   "4) > 0");
      }
    }
    return apply(sign, sign.text, {left.node, right.node});
  }

  Term operand() {
    const Token& token = next();
    if (take("+")) return expression(Binding::sign);
    if (take("-") || take("!") || take("~"))
      return apply(token, token.text, {expression(Binding::sign).node});
    if (take("(")) {
      const Term inner = expression(Binding::choice);
      close_bracket();
      return {inner.node};
    }
    if (!token.is_number && !token.variable) refuse_next();
    ++read_;
    if (!token.variable) return number(token);
    const Formula::Variable& variable = *token.variable;
    if (token.is_word && variable.dataset == "node_count") {
      if (take("(")) close_bracket();
      return refer_to(token, {variable, Formula::Summary::count});
    }
    if (token.is_word && take("(")) return call(token, variable.dataset);
    if (token.is_word && variable.dataset == "pi")
      return add({.place = token.place, .number = std::numbers::pi});
    find_or_add(tree_.variables, variable);
    return refer_to(token, {variable});
  }

  Term refer_to(const Token& token, const Formula::Operand& operand) {
    return add({.place = token.place, .variable = find_or_add(tree_.operands, operand)});
  }

  /// The argument is only checked here, since it is computed apart, as a formula of the nodes.
  Term summary(const Token& token, Formula::Summary kind) {
    const Index start = next().place;
    auto outer = std::pair(std::exchange(tree_.nodes, {}), std::exchange(tree_.operands, {}));
    expression(Binding::choice);
    if (tree_.operands.empty()) tree_.fail(start, "this names no dataset; node_count counts nodes");
    std::tie(tree_.nodes, tree_.operands) = std::move(outer);
    if (next().text == ",") tree_.fail(token.place, "the function has too many arguments");
    const std::string argument = tree_.text.substr(start, next().place - start);
    close_bracket();
    return refer_to(token, {{fmt::format("{}({})", token.text, argument)}, kind, argument});
  }

  Term number(const Token& token) {
    if (const auto whole = parse_number<std::uint64_t>(token.text))
      return add(
          {.place = token.place, .number = static_cast<long double>(*whole), .is_integer = true});
    const std::optional<double> real = parse_number<double>(token.text);
    if (!real) tree_.fail(token.place, "float64 cannot hold this number");
    return add({.place = token.place, .number = real.value_or(0)});
  }

  Term call(const Token& token, const std::string& typed) {
    if (const auto found = summary_functions().find(typed); found != summary_functions().end())
      return summary(token, found->second);
    const std::string name = own_function_name(typed);
    const Index wanted = count_arguments(name);
    if (wanted == 0) {
      std::vector<std::string_view> names = function_names();
      for (const auto& entry : summary_functions()) names.push_back(entry.first);
      tree_.fail(token.place, fmt::format("there is no function {}; there are {}", quote(typed),
                                          fmt::join(names, ", ")));
    }
    std::vector<Index> arguments{expression(Binding::choice).node};
    while (take(",")) arguments.push_back(expression(Binding::choice).node);
    close_bracket();
    if (std::ssize(arguments) != wanted) {
      tree_.fail(token.place, fmt::format("the function has too {} arguments",
                                          std::ssize(arguments) < wanted ? "few" : "many"));
    }
    return apply(token, name, arguments);
  }

  FormulaTree& tree_;
  std::vector<Token> tokens_;
  std::size_t read_ = 0;
};

}  // namespace

void FormulaTree::fail(Index place, std::string_view cause) const {
  throw InputError(fmt::format("the formula is wrong at character {}: {}\n  {}\n  {:>{}}",
                               place + 1, cause, printable(text), '^', place + 1));
}

Formula::Formula(std::string text) {
  if (text.size() > longest_formula)
    throw InputError(fmt::format("a formula may have up to {} characters", longest_formula));
  FormulaTree tree{std::move(text)};
  FormulaParser(tree).parse();
  tree_ = std::make_shared<const FormulaTree>(std::move(tree));
}

Formula Formula::in_float64() const {
  Formula copy = *this;
  copy.is_in_float64_ = true;
  return copy;
}

Formula Formula::part(std::string text) const {
  const Formula formula(std::move(text));
  return is_in_float64_ ? formula.in_float64() : formula;
}

const std::vector<Formula::Operand>& Formula::operands() const { return tree_->operands; }
const std::string& Formula::text() const { return tree_->text; }
const std::vector<Formula::Variable>& Formula::variables() const { return tree_->variables; }

}  // namespace edgestep
