#include "edge_conv/tasks/label_column.h"

#include <algorithm>

#include "base/text.h"

namespace edgestep {

LabelColumn::LabelColumn(Hdf5Writer& writer, const std::string& name, Index rows, bool as_numbers)
    : dataset_(as_numbers ? &writer.create<Index>(name, {rows})
                          : &writer.create<const char*>(name, {rows})),
      as_numbers_(as_numbers) {}

void LabelColumn::append(const std::vector<const char*>& texts) const {
  if (!as_numbers_)
    return dataset_->append(static_cast<const void*>(texts.data()), std::ssize(texts));
  std::vector<Index> numbers(texts.size());
  std::ranges::transform(texts, numbers.begin(),
                         [](const char* text) { return parse_number<Index>(text).value(); });
  dataset_->append(numbers.data(), std::ssize(numbers));
}

void write_names(Hdf5Writer& writer, const std::string& dataset,
                 const std::vector<std::string>& names, bool as_numbers) {
  std::vector<const char*> texts(names.size());
  std::ranges::transform(names, texts.begin(), &std::string::c_str);
  LabelColumn(writer, dataset, std::ssize(names), as_numbers).append(texts);
}

}  // namespace edgestep
