#include <iostream>

#include "cli/commands.h"

namespace edgestep::cli {

void add_knn(CLI::App& program) {
  struct Arguments {
    std::string config;
    std::string output;
    Options options;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App& app =
      *program.add_subcommand("knn", "Write each node's nearest neighbours in its graph");
  app.add_option("CONFIG", given->config, "A YAML file with data and graph")->required();
  app.add_option("-o,--output", given->output, "The HDF5 file to write")->required();
  add_options(app, given->options);
  app.callback([given] { std::cout << knn(given->config, given->output, given->options).summary; });
}

}  // namespace edgestep::cli
