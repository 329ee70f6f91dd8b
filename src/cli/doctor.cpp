#include "edgestep/doctor.h"

#include <iostream>

#include "cli/commands.h"

namespace edgestep::cli {

void add_doctor(CLI::App& program) {
  struct Arguments {
    bool json = false;
    std::int64_t timed_nodes = 0;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App& app = *program.add_subcommand("doctor", "Describe the machine, and test each device");
  app.add_flag("--json", given->json, "Prints JSON");
  app.add_option("--time", given->timed_nodes, "Also times each operation, on this many nodes")
      ->type_name("NODES");
  app.callback([given] {
    const Diagnosis diagnosis = doctor(given->timed_nodes);
    std::cout << (given->json ? diagnosis.json : diagnosis.text) << std::flush;
    if (!diagnosis.passed) throw Error("a device failed its self-test");
  });
}

}  // namespace edgestep::cli
