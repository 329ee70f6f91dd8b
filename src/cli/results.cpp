// The commands on a run's results: similar, score, recommend and export.
#include "edgestep/results.h"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>

#include "api/jobs.h"
#include "base/text.h"
#include "cli/commands.h"
#include "formats/output_file.h"
#include "formats/tables/table_writer.h"

namespace edgestep::cli {
namespace {

struct ResultArguments {
  std::string file;
  std::vector<std::string> nodes;
  bool all = false;
  std::string pairs;
  std::vector<std::string> settings;
  Query query;
  int threads = 0;
  std::string output;
  bool overwrite = false;
  bool exact_text = false;
};

CLI::App& add_query(CLI::App& program, const char* name, const char* description,
                    ResultArguments& given) {
  CLI::App& app = *program.add_subcommand(name, description);
  app.add_option("EMBEDDINGS", given.file, "The embeddings.h5 of a run")->required();
  app.add_option("-o,--output", given.output,
                 "Writes to this file, as CSV or .parquet, in place of standard output");
  add_exact_text(app, given.exact_text);
  app.add_flag("--overwrite", given.overwrite, "Replaces that file");
  app.add_option("--threads", given.threads, "All the cores by default");
  return app;
}

void add_ranking_options(CLI::App& app, ResultArguments& given) {
  Query& query = given.query;
  // An option that may take extra words would read the id "[deleted]" as a list.
  app.add_option("NODE", given.nodes, "Their ids")
      ->expected(1 << 24)
      ->allow_extra_args(false)
      ->take_all()
      ->option_text("...");
  app.add_flag("--all", given.all, "For every node, or every node of one side");
  app.add_option("--top", query.top, "Rows for each node")->capture_default_str();
  app.add_option_function<std::string>(
         "--side",
         [&query](const std::string& side) {
           query.side = side == "source" ? Side::source : Side::target;
         },
         "Of a bipartite graph: the side that the nodes are on")
      ->check(CLI::IsMember({"source", "target"}));
  app.add_option("--among", query.among, "A file of the ids that may be answered")
      ->type_name("FILE");
  app.add_option("--exclude", query.exclude, "An edge list of pairs that may not be answered")
      ->type_name("FILE");
  app.add_option("--set", query.settings,
                 "Sets a key of data.edges for an edge list, as exclude.header=true")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  app.add_flag("--skip-unknown", query.skip_unknown,
               "Counts unknown nodes, rather than stop at one");
  app.add_option("--search", query.search, "exact, approximate or auto; for many nodes at once")
      ->capture_default_str();
  app.add_option("--device", query.device, "cpu, auto, cuda or cuda:N")->capture_default_str();
}

void add_recommending_options(CLI::App& app, Query& query) {
  app.add_option("--history", query.history,
                 "An edge list: ranks for its sources, new or not, from these edges alone")
      ->type_name("FILE");
  app.add_flag("--explain", query.explain,
               "Adds the column because: the source's neighbour that adds most to the score");
}

using Question = std::function<void(const LinkVisitor&)>;

TableSchema schema_of_links(const ResultArguments& given, bool ranked) {
  TableSchema schema{{TableColumn::of_text("source"), TableColumn::of_text("target")},
                     "edgestep links"};
  if (ranked) schema.columns.push_back(TableColumn::of_integers("rank"));
  schema.columns.push_back(TableColumn::of_floats("score"));
  if (given.query.explain) schema.columns.push_back(TableColumn::of_text("because"));
  return schema;
}

void write_links(const ResultArguments& given, bool ranked, const Question& ask,
                 TableWriter& table) {
  const bool has_all_digits = has_parquet_extension(given.output);
  ask([&](const Link& link) {
    table.add(link.source);
    table.add(link.target);
    if (ranked) table.add(std::to_string(link.rank));
    if (has_all_digits || std::isnan(link.score)) {
      table.add(static_cast<float>(link.score));
    } else {
      table.add(fmt::format("{:.6g}", link.score));
    }
    if (given.query.explain) table.add(link.because);
  });
  table.close();
}

void write_result(const ResultArguments& given, bool ranked, const Question& ask) {
  if (given.output.empty() || given.output == standard_output) {
    const bool terminal = isatty(STDOUT_FILENO) == 1;
    const auto print = [&](std::string_view rows) {
      terminal ? std::cout << printable(rows) : std::cout << rows;
    };
    return write_links(given, ranked, ask,
                       *write_csv(print, schema_of_links(given, ranked), given.exact_text));
  }
  check_distinct(given.file, given.output);
  check_distinct(given.pairs, given.output);
  check_distinct(given.query.among, given.output);
  check_distinct(given.query.exclude, given.output);
  check_distinct(given.query.history, given.output);
  check_output(given.output, given.overwrite);
  write_output(given.output, [&](const std::filesystem::path& temporary) {
    write_links(given, ranked, ask,
                *create_table(temporary, schema_of_links(given, ranked), given.exact_text));
  });
}

void add_ranking(CLI::App& program, bool is_similar, const char* name, const char* description) {
  const auto given = std::make_shared<ResultArguments>();
  CLI::App& app = add_query(program, name, description, *given);
  add_ranking_options(app, *given);
  if (!is_similar) add_recommending_options(app, given->query);
  app.callback([=] {
    given->all |= given->nodes.empty() && !given->query.history.empty();
    if (given->all != given->nodes.empty())
      throw InputError(fmt::format("{} takes either some nodes or --all", name));
    write_result(*given, true, [&](const LinkVisitor& visit) {
      api::rank_nodes(given->file, given->threads, is_similar,
                      given->all ? std::nullopt : std::optional(given->nodes), given->query, visit);
    });
  });
}

}  // namespace

void add_similar(CLI::App& program) {
  add_ranking(program, true, "similar", "List nodes' nearest nodes, by cosine");
}

void add_score(CLI::App& program) {
  const auto given = std::make_shared<ResultArguments>();
  CLI::App& app = add_query(program, "score", "Score pairs of nodes as links", *given);
  app.add_option("PAIRS", given->pairs, "In any format of an edge list; - is standard input")
      ->required();
  app.add_option("--set", given->settings, "Sets a key of data.edges, as pairs.header=true")
      ->type_name("pairs.KEY=VALUE")
      ->allow_extra_args(false);
  app.callback([given] {
    write_result(*given, false, [&](const LinkVisitor& visit) {
      api::score_links(given->file, given->threads, given->pairs, given->settings, visit);
    });
  });
}

void add_recommend(CLI::App& program) {
  add_ranking(program, false, "recommend", "List nodes' likeliest new links");
}

void add_export(CLI::App& program) {
  const auto given = std::make_shared<ResultArguments>();
  const auto format = std::make_shared<std::string>();
  const auto raw = std::make_shared<bool>();
  CLI::App& app = *program.add_subcommand("export", "Write a result in another program's format");
  app.add_option("FILE", given->file, "The embeddings.h5 or model.h5 of a run")->required();
  app.add_option("--format", *format,
                 "word2vec, tsv, npy, parquet or projector; safetensors or onnx for a model")
      ->required();
  app.add_option("-o,--output", given->output, "The file to write; for projector, the folder")
      ->required();
  app.add_flag("--overwrite", given->overwrite, "Replaces existing files");
  app.add_flag("--raw", *raw,
               "For onnx: take the stored datasets, and compute the features inside");
  app.callback([given, format, raw] {
    export_file(given->file, *format, given->output, given->overwrite, *raw);
  });
}

}  // namespace edgestep::cli
