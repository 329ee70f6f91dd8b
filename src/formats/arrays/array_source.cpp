#include "formats/arrays/array_source.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "edgestep/error.h"

namespace edgestep {
namespace {

class MemorySource final : public ArraySource {
 public:
  MemorySource(std::filesystem::path origin, Arrays arrays)
      : ArraySource(std::move(origin), std::move(arrays)) {}

  std::vector<std::string> members(const std::string& name) const override {
    if (!name.empty()) return {};
    std::vector<std::string> names;
    for (const auto& entry : open_arrays()) names.push_back(entry.first);
    return names;
  }
  void close() const override {
    for (const auto& entry : open_arrays()) entry.second->close();
  }

 private:
  std::unique_ptr<Array> open(const std::string& name, bool /*as_pairs*/) override {
    throw InputError(fmt::format("{} has no {}; it has {}", path().string(), quote(name),
                                 quote_all(members(""))));
  }
};

}  // namespace

bool ArraySource::has(const std::string& name) const {
  const std::vector<std::string> names = members("");
  return std::count(names.begin(), names.end(), name) > 0;
}

const Array& ArraySource::find_or_open(const std::string& name, bool as_pairs) {
  if (const auto found = arrays_.find(name); found != arrays_.end()) return *found->second;
  return *arrays_.emplace(name, open(name, as_pairs)).first->second;
}

Index ArraySource::resident_bytes() const {
  Index bytes = 0;
  for (const auto& entry : arrays_) bytes += entry.second->resident_bytes();
  return bytes;
}

std::unique_ptr<ArraySource> arrays_in_memory(std::filesystem::path origin,
                                              ArraySource::Arrays arrays) {
  return std::make_unique<MemorySource>(std::move(origin), std::move(arrays));
}

}  // namespace edgestep
