#include "cli/commands.h"

namespace edgestep::cli {

void add_inspect(CLI::App& program) {
  const auto file = std::make_shared<std::string>();
  CLI::App& app =
      *program.add_subcommand("inspect", "Describe a file, and draft a configuration for it");
  app.add_option("FILE", *file, "An edge list, a file of arrays, or a TU folder")->required();
  app.callback([file] { std::cout << inspect(*file); });
}

}  // namespace edgestep::cli
