#include <iostream>

#include "cli/commands.h"
#include "edgestep/results.h"
#include "formats/yaml/value.h"

namespace edgestep::cli {

void add_extend(CLI::App& program) {
  struct Arguments {
    std::string embeddings;
    std::string edges;
    std::string attributes;
    std::string output;
    Options options;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App& app =
      *program.add_subcommand("extend", "Add new nodes to embeddings, without training");
  app.add_option("EMBEDDINGS", given->embeddings, "The embeddings.h5 of a run")->required();
  app.add_option("EDGES", given->edges, "The new nodes' edges; - is standard input");
  app.add_option("--attributes", given->attributes,
                 "The new nodes' attributes, in the form that training had")
      ->type_name("FILE");
  app.add_option("-o,--output", given->output, "The HDF5 file to write")->required();
  add_options(app, given->options);
  app.callback([given] {
    if (!given->attributes.empty())
      given->options.settings.push_back("data.attributes.file=" +
                                        to_yaml(scalar(given->attributes)));
    std::cout << extend(given->embeddings, given->edges, given->output, given->options).summary;
  });
}

}  // namespace edgestep::cli
