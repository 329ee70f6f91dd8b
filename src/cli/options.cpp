#include <fmt/format.h>

#include "cli/commands.h"
#include "run/tuning/tuning_config.h"

namespace edgestep::cli {
namespace {

std::string list_keys(std::string text, const std::vector<KeyReference>& keys) {
  for (const KeyReference& key : keys) {
    text += fmt::format("\n  {}: {}{}\n      {}", key.name, key.expected,
                        key.default_value.empty() ? "" : " [" + key.default_value + "]", key.help);
  }
  return text;
}

}  // namespace

void add_options(CLI::App& app, Command command, Options& options) {
  // CLI11 would split a value in square brackets, or take further words for more values.
  app.add_option("--set", options.settings, "Sets a key; the value is YAML. May be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--overwrite", options.overwrite, "Replaces an earlier result");
  app.add_flag("--dry-run", options.dry_run, "Only describes the data and the memory needed");
  app.footer([command] {
    if (command == Command::train) {
      return list_keys("Keys for embeddings:", embedding_keys(command)) + "\n\n" +
             list_keys("Keys for classifiers:", classifier_keys(command));
    }
    if (command == Command::tune) return list_keys("Keys, beside those of train:", tuning_keys());
    const bool embeds = command == Command::embed || command == Command::walk;
    return list_keys("Keys:", embeds ? embedding_keys(command) : classifier_keys(command));
  });
}

}  // namespace edgestep::cli
