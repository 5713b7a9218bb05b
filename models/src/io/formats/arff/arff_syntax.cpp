#include "arff_syntax.h"

#include <ccosil/core/error.h>

#include <algorithm>
#include <array>
#include <optional>

#include "io/input/cell_syntax.h"

namespace ccosil::io::arff {
namespace {

/// Tokenizes a line into values and braces. Commas and spaces separate them, and `%` starts a
/// comment.
class Tokenizer {
 public:
  explicit Tokenizer(std::string_view line) : rest_(line) { skip_whitespace(); }

  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

  /// Consumes `delimiter` if it is the next character.
  bool consume(char delimiter) {
    if (!rest_.starts_with(delimiter)) return false;
    rest_.remove_prefix(1);
    skip_whitespace();
    return true;
  }

  /// The next value, or nullopt for the missing marker `?`.
  std::optional<std::string> read_value() {
    require(!is_at_end(), "unexpected end of line");
    const bool quoted = rest_[0] == '\'' || rest_[0] == '"';
    std::string text = quoted ? read_quoted() : read_unquoted();
    skip_whitespace();
    consume(',');
    return quoted || text != "?" ? std::optional(std::move(text)) : std::nullopt;
  }

  std::string read_token() { return read_value().value_or("?"); }

 private:
  void skip_whitespace() {
    rest_ = trim(rest_);
    if (rest_.starts_with('%')) rest_ = {};
  }

  std::string read_unquoted() {
    const auto text = rest_.substr(0, rest_.find_first_of(" \t,{}%"));
    require(!text.empty(), "a value should come before {}; write ? for a missing one",
            quote_for_message(rest_));
    rest_.remove_prefix(text.size());
    return std::string(text);
  }

  std::string read_quoted() {
    std::string text;
    size_t i = 1;
    for (; i < rest_.size() && rest_[i] != rest_[0]; ++i) {
      const bool escaped = rest_[i] == '\\' && i + 1 < rest_.size();
      const char c = rest_[escaped ? ++i : i];
      const size_t control = escaped ? std::string_view("nrt").find(c) : std::string_view::npos;
      text += control == std::string_view::npos ? c : "\n\r\t"[control];
    }
    require(i < rest_.size(), "a quote never closes");
    rest_.remove_prefix(i + 1);
    return std::string(trim(text));
  }

  std::string_view rest_;
};

std::string read_cell(Tokenizer& tokens, const Attribute& attribute) {
  auto cell = tokens.read_value();
  if (!cell) return {};
  if (attribute.type == DeclaredType::numeric && !parse_double(*cell) && !is_missing(*cell))
    fail("{} is not a number, but {} is numeric", quote_for_message(*cell),
         quote_for_message(attribute.name));
  if (attribute.type == DeclaredType::enumeration && !attribute.values.contains(*cell))
    fail("{} is not among the declared values of {}", quote_for_message(*cell),
         quote_for_message(attribute.name));
  return std::move(*cell);
}

std::vector<std::string> parse_sparse_row(Tokenizer& tokens,
                                          const std::vector<Attribute>& attributes) {
  std::vector<std::string> cells;
  const auto fill_defaults_up_to = [&](size_t index) {
    while (cells.size() < index) cells.push_back(attributes[cells.size()].default_value);
  };
  while (!tokens.consume('}')) {
    const std::string given = tokens.read_token();
    const auto index = parse_index(given);
    if (!index || *index < cells.size() || *index >= attributes.size()) {
      fail("the index {} must be higher than the one before it, and under {}",
           quote_for_message(given), attributes.size());
    }
    fill_defaults_up_to(*index);
    cells.push_back(read_cell(tokens, attributes[*index]));
  }
  fill_defaults_up_to(attributes.size());
  tokens.consume(',');
  return cells;
}

std::vector<std::string> parse_dense_row(Tokenizer& tokens,
                                         const std::vector<Attribute>& attributes) {
  std::vector<std::string> cells;
  for (const Attribute& attribute : attributes) {
    require(!tokens.is_at_end(), "it has {} values, but there are {} attributes", cells.size(),
            attributes.size());
    cells.push_back(read_cell(tokens, attribute));
  }
  return cells;
}

/// From a pattern of Java's SimpleDateFormat to one of `std::chrono::parse`.
std::string convert_date_pattern(std::string_view pattern) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 14> kFields{{{"yyyy", "%Y"},
                                                                                   {"yy", "%y"},
                                                                                   {"MMMM", "%b"},
                                                                                   {"MMM", "%b"},
                                                                                   {"MM", "%m"},
                                                                                   {"M", "%m"},
                                                                                   {"dd", "%d"},
                                                                                   {"d", "%d"},
                                                                                   {"HH", "%H"},
                                                                                   {"mm", "%M"},
                                                                                   {"ss.SSS", "%S"},
                                                                                   {"ss", "%S"},
                                                                                   {"Z", "%z"},
                                                                                   {"'", ""}}};
  std::string result;
  while (!pattern.empty()) {
    const auto* field = std::ranges::find_if(
        kFields, [&](const auto& other) { return pattern.starts_with(other.first); });
    result += field == kFields.end() ? pattern.substr(0, 1) : field->second;
    pattern.remove_prefix(field == kFields.end() ? 1 : field->first.size());
  }
  return result;
}

}  // namespace

bool is_blank(std::string_view line) { return Tokenizer(line).is_at_end(); }

bool starts_with_keyword(std::string_view line, std::string_view keyword) {
  line = trim(line);
  return lower_case(line.substr(0, line.find_first_of(" \t%'\""))) == keyword;
}

Attribute parse_attribute(std::string_view line) {
  Tokenizer tokens(trim(line).substr(std::string_view("@attribute").size()));
  Attribute attribute{tokens.read_token()};
  if (tokens.consume('{')) {
    attribute.type = DeclaredType::enumeration;
    while (!tokens.consume('}')) {
      const std::string value = tokens.read_token();
      if (attribute.values.empty()) attribute.default_value = value;
      attribute.values.insert(value);
    }
    return attribute;
  }
  const std::string type = lower_case(tokens.read_token());
  if (type == "string") return {attribute.name, DeclaredType::text, {}, ""};
  if (type == "date")
    return {
        attribute.name,
        DeclaredType::datetime,
        {},
        "",
        convert_date_pattern(tokens.is_at_end() ? "yyyy-MM-dd'T'HH:mm:ss" : tokens.read_token())};
  // A range may follow, with or without a space.
  require(type.starts_with("numeric") || type.starts_with("real") || type.starts_with("integer"),
          "the attribute {} has the type {}, which is not numeric, nominal, string or date",
          quote_for_message(attribute.name), quote_for_message(type));
  return attribute;
}

std::vector<std::string> parse_row(std::string_view line,
                                   const std::vector<Attribute>& attributes) {
  Tokenizer tokens(line);
  auto cells = tokens.consume('{') ? parse_sparse_row(tokens, attributes)
                                   : parse_dense_row(tokens, attributes);
  require(!tokens.consume('{'), "it has a weight, and rows cannot be weighted; remove the weights");
  require(tokens.is_at_end(), "it has more values than the {} attributes", attributes.size());
  return cells;
}

}  // namespace ccosil::io::arff
