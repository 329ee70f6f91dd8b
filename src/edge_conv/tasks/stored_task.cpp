#include "edge_conv/tasks/stored_task.h"

#include "edge_conv/tasks/label_column.h"

namespace edgestep {

StoredTask StoredTask::read(const Hdf5File& file) {
  const Hdf5Dataset names(file, "classes");
  return {{names.read_text(names.whole()), !names.holds_text()}};
}

void StoredTask::write(Hdf5Writer& writer) const { write_classes(writer, classes); }

}  // namespace edgestep
