#include "formats/arrays/npy.h"

#include <fmt/ranges.h>
#include <utf8proc.h>

#include <algorithm>
#include <functional>

#include "base/large_vectors.h"
#include "base/parallel.h"
#include "base/text.h"
#include "edgestep/error.h"
#include "formats/arrays/file_array.h"
#include "formats/arrays/limits.h"
#include "formats/arrays/memory_arrays.h"
#include "formats/input_file.h"

namespace edgestep {
namespace {

/// The header is a Python dictionary. This returns the text after a key's colon.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) return {};
  return header.substr(std::min(header.size(), header.find_first_not_of(' ', colon + 1)));
}

/// NumPy's description of a type, such as "<f8" or "<U12".
struct Type {
  char kind = 0;
  Index size = 0;
  bool big_endian = false;

  /// Parses text such as "'<f8', ...".
  explicit Type(std::string_view text) {
    if (text.size() < 5 || (text[0] != '\'' && text[0] != '"')) return;
    kind = text[2];
    size = parse_number<std::int32_t>(text.substr(3, text.find(text[0], 3) - 3)).value_or(0);
    big_endian = text[1] == '>';
  }

  bool is_text() const { return (kind == 'S' || kind == 'U') && size > 0; }
  Index bytes() const { return kind == 'U' ? 4 * size : size; }

  NumberFormat number() const {
    using Kind = NumberFormat::Kind;
    if (kind == 'f') return {Kind::floating, size, big_endian};
    if (kind == 'i') return {Kind::signed_integer, size, big_endian};
    if (kind == 'b') return {Kind::boolean, size};
    return {Kind::unsigned_integer, kind == 'u' ? size : 0, big_endian};
  }
};

/// Parses text such as "(3, 4), ...". A length that cannot be read becomes -1.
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

std::string reorder_from_fortran(std::string_view data, const std::vector<Index>& shape,
                                 Index size) {
  std::string ordered;
  resize_in_parallel(ordered, std::ssize(data));
  parallel_each(std::ssize(data) / size, 1 << 16, [&](Index i) {
    Index rest = i;
    Index place = 0;
    for (const Index length : shape) {
      place = place * length + rest % length;
      rest /= length;
    }
    data.copy(&ordered[place * size], size, i * size);
  });
  return ordered;
}

/// Decodes texts of bytes or of UTF-32, each padded with zeros. Returns nothing if one is not text.
std::optional<std::vector<std::string>> decode_texts(std::string_view data, const Type& type) {
  std::vector<std::string> texts(data.size() / type.bytes());
  std::vector<utf8proc_int32_t> codes(texts.empty() ? 0 : type.size + 1);
  for (std::string& text : texts) {
    const std::string_view stored = data.substr(0, type.bytes());
    data.remove_prefix(stored.size());
    if (type.kind == 'S') {
      text = stored.substr(0, stored.find('\0'));
      continue;
    }
    NumberFormat{NumberFormat::Kind::signed_integer, 4, type.big_endian}.decode(stored,
                                                                                codes.data());
    const auto end = std::find(codes.begin(), codes.end() - 1, 0);
    if (!std::all_of(codes.begin(), end, utf8proc_codepoint_valid)) return std::nullopt;
    text.assign(reinterpret_cast<const char*>(codes.data()),
                utf8proc_reencode(codes.data(), end - codes.begin(), UTF8PROC_STABLE));
  }
  return texts;
}

/// Where the numbers start, according to a file's first 12 bytes.
Index data_start(std::string_view bytes) {
  const Index prefix = bytes[6] == 1 ? 10 : 12;
  Index length = 0;
  for (Index i = prefix; i > 8; --i) length = length << 8 | static_cast<std::uint8_t>(bytes[i - 1]);
  return prefix + length;
}

struct Header {
  Type type;
  std::vector<Index> shape;
  bool is_fortran = false;
  Index bytes = 0;
};

[[noreturn]] void refuse_npy(const std::string& place, std::string_view cause) {
  throw InputError(fmt::format("{}: {}", place, cause));
}

/// Checks the header of a file of `size` bytes. first(count) gives that many of them.
Header read_header(const std::function<std::string(Index)>& first, Index size,
                   const std::string& place) {
  const std::string start = first(std::min<Index>(size, 12));
  if (!start.starts_with(npy_magic) || start.size() < 12)
    refuse_npy(place, "this is not a NumPy array");
  const Index bytes = data_start(start);
  if (bytes > size) refuse_npy(place, "its header is cut short");
  const std::string text = first(bytes).erase(0, start[6] == 1 ? 10 : 12);

  check_npy_width(text, place);
  const std::string_view spelt = value_of(text, "descr");
  const Type type(spelt);
  if (!type.is_text() && !type.number().is_supported()) {
    refuse_npy(
        place,
        fmt::format("expected real numbers or text, but its type is {}; convert it with astype",
                    quote(spelt.substr(0, spelt.find(',')))));
  }
  constexpr std::size_t most_dimensions = 64;
  std::vector<Index> shape = parse_shape(value_of(text, "shape"));
  if (shape.size() > most_dimensions || !fills(shape, type.bytes(), size - bytes))
    refuse_npy(place, fmt::format("damaged: its {} bytes do not fit its shape", size - bytes));
  return {type, std::move(shape), value_of(text, "fortran_order").starts_with("True"), bytes};
}

}  // namespace

void check_npy_width(std::string_view start, const std::string& place) {
  if (const Type type(value_of(start, "descr")); type.is_text() && type.size > longest_text)
    throw InputError(fmt::format("{}: its type is that of texts longer than 1 MiB", place));
}

std::unique_ptr<Array> parse_npy(std::string bytes, const std::string& place) {
  auto [type, shape, is_fortran, header_bytes] =
      read_header([&](Index count) { return bytes.substr(0, count); }, std::ssize(bytes), place);
  bytes.erase(0, header_bytes);
  if (is_fortran) bytes = reorder_from_fortran(bytes, shape, type.bytes());
  if (!type.is_text())
    return std::make_unique<BinaryArray>(place, std::move(shape), type.number(), std::move(bytes));
  std::optional<std::vector<std::string>> texts = decode_texts(bytes, type);
  if (!texts)
    refuse_npy(place, "its text is not valid Unicode; store it again without lone surrogates");
  return std::make_unique<TextArray>(place, std::move(shape), std::move(*texts));
}

bool is_npy(const std::filesystem::path& file) { return starts_with(file, npy_magic); }

std::unique_ptr<ArraySource> open_npy(const std::filesystem::path& file) {
  const auto size = static_cast<Index>(file_size(file));
  const auto first = [&](Index count) { return first_bytes(file, count); };
  const Header header = read_header(first, size, file);
  ArraySource::Arrays one;
  if (header.type.is_text() || header.is_fortran) {
    one["array"] = parse_npy(first(size), file);
  } else {
    one["array"] =
        std::make_unique<FileArray>(file, header.bytes, header.shape, header.type.number());
  }
  return arrays_in_memory(file, std::move(one));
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
  return fmt::format("{}{}{}{}", npy_magic, version_and_length, header, data);
}

}  // namespace edgestep
