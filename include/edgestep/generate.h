// Synthetic data. One seed gives one result.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#pragma GCC visibility push(default)
namespace edgestep {

struct CommunitiesOptions {
  std::int64_t nodes = 10000;
  std::optional<std::int64_t> edges;        ///< ten for each node, by default
  std::optional<std::int64_t> communities;  ///< one for each 200 nodes, by default
  double mixing = 0.1;                      ///< the share of edges that ignore the communities
  std::uint64_t seed = 0;
  std::filesystem::path labels;  ///< where to write each node's community, if anywhere
  bool overwrite = false;
};

/// Writes an undirected graph with communities and heavy-tailed degrees: as HDF5 if `output` ends
/// in .h5, as gzipped text if in .gz, and as text otherwise.
void generate_communities(const std::filesystem::path& output, const CommunitiesOptions& options);

struct EventsOptions {
  std::int64_t events = 1000;
  std::int64_t min_hits = 3000;
  std::int64_t max_hits = 4000;
  std::uint64_t seed = 0;
  std::filesystem::path geometry;  ///< geometry.npz beside the events, by default
  bool compress = false;
  bool overwrite = false;
};

/// Writes labelled detector events as HDF5, in WatChMaL's layout, and their sensors as npz.
void generate_events(const std::filesystem::path& output, const EventsOptions& options);

}  // namespace edgestep
#pragma GCC visibility pop
