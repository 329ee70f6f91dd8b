#include <iostream>

#include "cli/commands.h"

namespace edgestep::cli {

void add_classify(CLI::App& program) {
  struct Arguments {
    std::string model;
    std::vector<std::string> inputs;
    std::string output;
    WantedEmbeddings wanted;
    Options options;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App& app = *program.add_subcommand("classify", "Classify graphs with a trained model");
  app.add_option("MODEL", given->model, "The model.h5 of a run")->required();
  app.add_option("INPUT", given->inputs, "Files laid out as in training, or a TU folder")
      ->required();
  app.add_option("-o,--output", given->output, "The file to write: .h5 or .csv")->required();
  app.add_flag("--graph-embeddings", given->wanted.graphs,
               "Also writes each graph's pooled embedding");
  app.add_flag("--node-embeddings", given->wanted.nodes, "Also writes each node's embedding");
  add_options(app, given->options);
  app.callback([given] {
    std::cout << classify(given->model, {given->inputs.begin(), given->inputs.end()}, given->output,
                          given->wanted, given->options)
                     .summary;
  });
}

}  // namespace edgestep::cli
