#include "edge_conv/tasks/stored_task.h"

#include "edge_conv/tasks/label_column.h"

namespace edgestep {

StoredTask StoredTask::read(const Hdf5File& file) {
  const bool has_targets = Hdf5Dataset::exists(file, "target_names");
  const Hdf5Dataset names(file, has_targets ? "target_names" : "classes");
  if (!has_targets) return {{names.read_text(names.whole()), !names.holds_text()}};
  return {{}, names.read_text(names.whole()), read_integer_attribute(file, "direction") == 1};
}

void StoredTask::write(Hdf5Writer& writer) const {
  if (target_names.empty()) return write_classes(writer, classes);
  write_names(writer, "target_names", target_names);
  writer.set_attribute("direction", is_direction ? 1 : 0);
}

}  // namespace edgestep
