#include "io/npy.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.h"
#include "edgestep/error.h"
#include "io/binary_numbers.h"

namespace edgestep {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// The header is a Python dictionary. This is the text after a key's colon.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) return {};
  return header.substr(std::min(header.size(), header.find_first_not_of(' ', colon + 1)));
}

/// From "'<f8', ...".
std::optional<NumberFormat> parse_type(std::string_view text) {
  const std::size_t kind = text.size() < 5 ? 4 : std::string_view("iubf").find(text[2]);
  if (kind > 3 || text[0] != '\'' || text[4] != '\'') return std::nullopt;
  using Kind = NumberFormat::Kind;
  const NumberFormat format{kind == 0   ? Kind::signed_integer
                            : kind == 3 ? Kind::floating
                                        : Kind::unsigned_integer,
                            text[3] - '0', text[1] == '>'};
  return format.is_supported() ? std::optional(format) : std::nullopt;
}

/// From "(3, 4), ...". A length that cannot be read is -1.
std::vector<Index> parse_shape(std::string_view text) {
  if (!text.starts_with('(')) return {-1};
  text = text.substr(1, text.find(')') - 1);
  std::vector<Index> shape;
  for (std::size_t at = 0; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(", L", at);
    shape.push_back(parse_number<Index>(text.substr(at, end - at)).value_or(-1));
    at = end;
  }
  return shape;
}

void reorder_from_fortran(NumberTable& table) {
  const std::vector<double> stored = table.values;
  for (Index i = 0; i < std::ssize(stored); ++i) {
    Index rest = i;
    Index place = 0;
    for (const Index length : table.shape) {
      place = place * length + rest % length;
      rest /= length;
    }
    table.values[place] = stored[i];
  }
}

}  // namespace

NumberTable parse_npy(std::string_view bytes, const std::string& place) {
  const auto refuse = [&](std::string_view cause) {
    return InputError(fmt::format("{}: {}", place, cause));
  };
  if (!bytes.starts_with(magic) || bytes.size() < 12) throw refuse("this is not a NumPy array");
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t i = start; i > 8; --i)
    length = length << 8 | static_cast<std::uint8_t>(bytes[i - 1]);
  if (length > bytes.size() - start) throw refuse("its header is cut short");
  const std::string_view header = bytes.substr(start, length);
  const std::string_view data = bytes.substr(start + length);

  const std::string_view type = value_of(header, "descr");
  const std::optional<NumberFormat> format = parse_type(type);
  if (!format) {
    throw refuse(fmt::format("expected real numbers, but its type is {}; convert it with astype",
                             quote(type.substr(0, type.find(',')))));
  }
  NumberTable table{parse_shape(value_of(header, "shape"))};
  if (!fills(table.shape, format->bytes, std::ssize(data))) {
    throw refuse(fmt::format("damaged: its {} bytes do not fit its shape", data.size()));
  }
  format->decode(data, table.values);
  if (value_of(header, "fortran_order").starts_with("True")) reorder_from_fortran(table);
  return table;
}

std::string format_npy(std::string_view type, const std::vector<Index>& shape,
                       std::string_view data) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   type, fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  constexpr Index prefix = 10;
  header.resize(round_up(prefix + std::ssize(header) + 1, 64) - prefix, ' ');
  header.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(header.size() & 0xFF),
                                       static_cast<char>(header.size() >> 8)};
  return fmt::format("{}{}{}{}", magic, version_and_length, header, data);
}

}  // namespace edgestep
