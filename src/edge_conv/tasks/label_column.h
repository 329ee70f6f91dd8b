#pragma once

#include "data/graph_sets/classes.h"
#include "formats/hdf5/hdf5_writer.h"

namespace edgestep {

/// A dataset of labels, which are written as they came: as integers, or as text.
class LabelColumn {
 public:
  LabelColumn(Hdf5Writer& writer, const std::string& name, Index rows, bool as_numbers);

  void append(const std::vector<const char*>& texts) const;

 private:
  Hdf5Writer::Appender* dataset_;
  bool as_numbers_;
};

void write_names(Hdf5Writer& writer, const std::string& dataset,
                 const std::vector<std::string>& names, bool as_numbers = false);

inline void write_classes(Hdf5Writer& writer, const Classes& classes) {
  write_names(writer, "classes", classes.names, classes.are_numbers);
}

}  // namespace edgestep
