#include "io/hdf5_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "core/text.h"
#include "edgestep/error.h"
#include "io/line_reader.h"

namespace edgestep {
namespace {

std::vector<std::string> names_in(hid_t file, const char* group, std::size_t most) {
  struct Listing {
    std::size_t most;
    std::vector<std::string> names;
  } listing{most};
  const auto add = [](hid_t, const char* name, const H5L_info_t*, void* data) {
    auto& found = *static_cast<Listing*>(data);
    found.names.emplace_back(name);
    return herr_t{found.names.size() < found.most ? 0 : 1};
  };
  H5Literate_by_name(file, group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &listing, H5P_DEFAULT);
  return listing.names;
}

std::string top_level_names(hid_t file) {
  std::vector<std::string> names = names_in(file, "/", 20);
  std::transform(names.begin(), names.end(), names.begin(), quote);
  return names.empty() ? "nothing" : fmt::to_string(fmt::join(names, ", "));
}

/// Invalid unless it holds one value.
Hdf5Handle open_attribute(hid_t file, const char* name) {
  Hdf5Handle attribute(H5Aopen(file, name, H5P_DEFAULT));
  const bool single =
      attribute >= 0 && H5Sget_simple_extent_npoints(Hdf5Handle(H5Aget_space(attribute))) == 1;
  return single ? std::move(attribute) : Hdf5Handle();
}

Hdf5Handle open_file(const std::filesystem::path& file) {
  prepare_hdf5();
  const Hdf5Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // By default, each small read of a shuffled epoch would fetch 64 KiB.
  H5Pset_sieve_buf_size(access, 4096);
  Hdf5Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, access));
  if (opened < 0) {
    throw InputError(fmt::format("cannot read {} as HDF5: {}", file.string(), hdf5_failure()));
  }
  return opened;
}

std::optional<NumberFormat> format_of(hid_t type) {
  using Kind = NumberFormat::Kind;
  NumberFormat format{Kind::floating, static_cast<Index>(H5Tget_size(type)),
                      H5Tget_order(type) == H5T_ORDER_BE};
  if (H5Tget_class(type) == H5T_INTEGER && H5Tget_precision(type) == 8 * H5Tget_size(type)) {
    format.kind = H5Tget_sign(type) == H5T_SGN_NONE ? Kind::unsigned_integer : Kind::signed_integer;
  } else if (H5Tequal(type, H5T_IEEE_F32LE) <= 0 && H5Tequal(type, H5T_IEEE_F64LE) <= 0) {
    return std::nullopt;
  }
  return format.is_supported() ? std::optional(format) : std::nullopt;
}

}  // namespace

bool has_dataset(const std::filesystem::path& file, const std::string& name) {
  return Hdf5Handle(H5Dopen2(open_file(file), name.c_str(), H5P_DEFAULT)) >= 0;
}

std::vector<std::string> list_group(const std::filesystem::path& file, const std::string& group) {
  return names_in(open_file(file), group.c_str(), SIZE_MAX);
}

std::optional<std::string> read_text_attribute(const std::filesystem::path& file,
                                               const char* name) {
  const Hdf5Handle attribute = open_attribute(open_file(file), name);
  const Hdf5Handle type(H5Aget_type(attribute));
  char* text = nullptr;
  if (H5Tis_variable_str(type) <= 0 || H5Aread(attribute, type, &text) < 0) return std::nullopt;
  const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
  return text != nullptr ? text : "";
}

std::optional<Index> read_integer_attribute(const std::filesystem::path& file, const char* name) {
  Index value = 0;
  if (H5Aread(open_attribute(open_file(file), name), hdf5_type<Index>(), &value) < 0)
    return std::nullopt;
  return value;
}

bool is_hdf5(const std::filesystem::path& file) {
  require_readable(file);
  prepare_hdf5();
  // Looking into a pipe would consume it.
  return is_regular_file(file) && H5Fis_hdf5(file.c_str()) > 0;
}

Hdf5Dataset::Hdf5Dataset(const std::filesystem::path& file, const std::string& name)
    : place_(fmt::format("{}: dataset {}", file.string(), quote(name))) {
  // The file stays open for as long as the dataset does.
  const Hdf5Handle opened = open_file(file);
  dataset_ = Hdf5Handle(H5Dopen2(opened, name.c_str(), H5P_DEFAULT));
  if (dataset_ < 0) fail("there is none of that name; the file holds " + top_level_names(opened));
  const Hdf5Handle space(H5Dget_space(dataset_));
  shape_.resize(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, shape_.data(), nullptr);
  fit_chunk_cache(opened, name);
  type_ = Hdf5Handle(H5Dget_type(dataset_));
  format_ = format_of(type_);
}

/// Reading in order decodes each chunk once if the cache holds all the chunks that a row crosses.
/// Chunks that need no decoding are best not cached: the library then reads only what is asked for.
void Hdf5Dataset::fit_chunk_cache(hid_t file, const std::string& name) {
  const Hdf5Handle creation(H5Dget_create_plist(dataset_));
  if (H5Pget_layout(creation) != H5D_CHUNKED || shape_.empty()) return;
  std::vector<hsize_t> chunk(shape_.size());
  H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data());
  const bool filtered = H5Pget_nfilters(creation) > 0;
  if (filtered) chunk_rows_ = static_cast<Index>(chunk[0]);

  // An array of [2, edges] is read along its second dimension.
  const bool by_columns = shape_.size() == 2 && shape_[0] == 2;
  double chunks = 1;
  auto chunk_bytes = static_cast<double>(H5Tget_size(Hdf5Handle(H5Dget_type(dataset_))));
  for (std::size_t i = 0; i < chunk.size(); ++i) {
    chunk_bytes *= static_cast<double>(chunk[i]);
    if (i == (by_columns ? 1 : 0)) continue;
    chunks *= std::ceil(static_cast<double>(shape_[i]) / static_cast<double>(chunk[i]));
  }
  if (!filtered && shape_.size() > 1) return;  // Uncached, each row's piece would be one read.
  const Hdf5Handle access(H5Pcreate(H5P_DATASET_ACCESS));
  cache_bytes_ = filtered ? static_cast<Index>(std::min(chunks * chunk_bytes, 0x1p30)) : 0;
  H5Pset_chunk_cache(access, 10007, cache_bytes_, H5D_CHUNK_CACHE_W0_DEFAULT);
  dataset_ = Hdf5Handle();  // The cache belongs to the first opening.
  dataset_ = Hdf5Handle(H5Dopen2(file, name.c_str(), access));
}

bool Hdf5Dataset::holds_text() const { return H5Tget_class(type_) == H5T_STRING; }

void Hdf5Dataset::read_numbers(const Hdf5Region& region, std::vector<double>& values) const {
  if (format_) {
    std::string bytes(region.size() * format_->bytes, '\0');
    read_into(region, type_, bytes.data());
    return format_->decode(bytes, values);
  }
  const H5T_class_t kind = H5Tget_class(type_);
  if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) {
    fail(fmt::format("expected plain numbers, but found {}",
                     holds_text() ? "text" : "another type"));
  }
  values = read<double>(region);
}

std::string Hdf5Dataset::shape_text() const { return fmt::format("[{}]", fmt::join(shape_, ", ")); }

void Hdf5Dataset::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", place_, cause));
}

void Hdf5Dataset::read_into(const Hdf5Region& region, hid_t type, void* values) const {
  if (region.size() == 0) return;
  prepare_hdf5();  // Each thread has its own error settings.
  const auto [in_file, in_memory] = region.spaces(dataset_);
  if (H5Dread(dataset_, type, in_memory, in_file, H5P_DEFAULT, values) < 0) {
    fail("cannot be read: " + hdf5_failure());
  }
}

std::vector<std::string> Hdf5Dataset::read_strings(const Hdf5Region& region, hid_t type) const {
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(region.size());
    read_into(region, type, pointers.data());
    for (char* pointer : pointers) {
      texts.emplace_back(pointer != nullptr ? pointer : "");
      H5free_memory(pointer);
    }
    return texts;
  }
  const std::size_t width = H5Tget_size(type);
  std::vector<char> bytes(region.size() * width);
  read_into(region, type, bytes.data());
  for (std::size_t at = 0; at < bytes.size(); at += width) {
    texts.emplace_back(&bytes[at], strnlen(&bytes[at], width));
  }
  return texts;
}

std::vector<std::string> Hdf5Dataset::read_text(const Hdf5Region& region) const {
  const H5T_class_t kind = H5Tget_class(type_);
  if (kind == H5T_STRING) return read_strings(region, type_);

  std::vector<std::string> texts;
  if (kind == H5T_INTEGER && H5Tget_sign(type_) == H5T_SGN_NONE) {
    for (const auto value : read<std::uint64_t>(region)) texts.push_back(std::to_string(value));
  } else if (kind == H5T_INTEGER) {
    for (const auto value : read<std::int64_t>(region)) texts.push_back(std::to_string(value));
  } else if (kind == H5T_FLOAT) {
    // From here on, two ids may have been rounded to one.
    const double exact_below = H5Tget_size(type_) >= 8 ? 0x1p53 : 0x1p24;
    for (const double value : read<double>(region)) {
      if (value != std::floor(value) || std::abs(value) >= exact_below) {
        fail(fmt::format("{} is not an exact whole number; store ids as integers or text", value));
      }
      texts.push_back(std::to_string(static_cast<Index>(value)));
    }
  } else {
    fail("expected integers or text, but found another type");
  }
  return texts;
}

}  // namespace edgestep
