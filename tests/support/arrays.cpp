#include "support/arrays.h"

#include <map>

#include "edgestep/error.h"
#include "formats/hdf5/hdf5.h"

namespace edgestep::test {

void write_hdf5(const std::filesystem::path& file, const std::vector<StoredArray>& arrays,
                hsize_t chunk_rows) {
  const Hdf5Lock lock;
  const Hdf5Handle opened(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
  const Hdf5Handle text_type(H5Tcopy(H5T_C_S1));
  H5Tset_size(text_type, H5T_VARIABLE);
  std::map<std::string, StoredArray> latest;
  for (const StoredArray& array : arrays) latest[array.name] = array;

  for (auto& [name, array] : latest) {
    const bool is_text = !array.texts.empty();
    if (array.shape.empty()) array.shape = {array.values.size() + array.texts.size()};
    const auto rank = static_cast<int>(array.shape.size());
    const Hdf5Handle space(H5Screate_simple(rank, array.shape.data(), nullptr));
    const Hdf5Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    if (chunk_rows > 0) {
      array.shape[0] = std::min(array.shape[0], chunk_rows);
      H5Pset_chunk(creation, rank, array.shape.data());
      H5Pset_deflate(creation, 1);
    }
    const Hdf5Handle dataset(H5Dcreate2(opened, name.c_str(),
                                        is_text ? hid_t{text_type} : array.type, space, H5P_DEFAULT,
                                        creation, H5P_DEFAULT));
    const herr_t status =
        is_text ? H5Dwrite(dataset, text_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.texts.data())
                : H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                           array.values.data());
    if (status < 0) throw Error("cannot write " + name + ": " + hdf5_failure());
  }
}

}  // namespace edgestep::test
