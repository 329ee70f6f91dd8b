#pragma once

namespace edgestep {

inline constexpr int lzf_filter = 32000;

/// Lets HDF5 read h5py's LZF filter, through liblzf, unless it has a plugin for that. Such a plugin
/// is rarely installed, and Debian 12's cannot be loaded.
void provide_lzf_filter();

}  // namespace edgestep
