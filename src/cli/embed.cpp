#include <iostream>

#include "cli/commands.h"

namespace edgestep::cli {

void add_embed(CLI::App& program) {
  struct Arguments {
    std::string edges;
    std::string output;
    Options options;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App& app = *program.add_subcommand("embed", "Embed a graph, with no configuration file");
  app.add_option("EDGES", given->edges, "An edge list or a sparse matrix; - is standard input")
      ->required();
  app.add_option("-o,--output", given->output, "The HDF5 file to write")->required();
  add_options(app, given->options);
  app.callback(
      [given] { std::cout << embed(given->edges, given->output, given->options).summary; });
}

}  // namespace edgestep::cli
