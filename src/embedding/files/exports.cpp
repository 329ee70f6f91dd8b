#include "embedding/files/exports.h"

#include <fmt/compile.h>

#include "base/text.h"
#include "edgestep/error.h"
#include "formats/arrays/binary_numbers.h"
#include "formats/arrays/npy.h"
#include "formats/output_file.h"
#include "formats/tables/table_writer.h"
#include "formats/text/csv.h"
#include "formats/text/parallel_text.h"

namespace edgestep {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<fs::path>;

/// Adds numbers with the fewest digits that give each float back exactly, each before a separator.
void spell_numbers(View<const float> numbers, char separator, std::string& text) {
  constexpr Index longest_number = 24;
  const std::size_t before = text.size();
  text.resize(before + numbers.size * longest_number);
  char* next = &text[before];
  for (const float number : numbers) {
    next = fmt::format_to(next, FMT_COMPILE("{}"), number);
    *next++ = separator;
  }
  text.resize(next - text.data());
}

/// A text file with a line for each node: its name if there is one, and then its row of `numbers`.
struct NodeLines {
  std::string head;
  std::function<std::string(Index)> name;
  Matrix<const float> numbers;
  char separator = '\t';
};

void write_lines(const fs::path& file, const NodeLines& lines) {
  const Matrix<const float> numbers = lines.numbers;
  write_output(file, [&](const fs::path& temporary) {
    TextWriter writer(temporary);
    writer.write(lines.head);
    write_rows(writer, numbers.rows, 1 + numbers.columns, [&](RowRange nodes, std::string& text) {
      for (Index i = 0; i < nodes.count; ++i) {
        if (lines.name) (text += lines.name(nodes[i])) += lines.separator;
        spell_numbers({numbers.row(nodes[i]), numbers.columns}, lines.separator, text);
        text.back() = '\n';
      }
    });
    writer.close();
  });
}

Matrix<const float> no_numbers(const StoredEmbeddings& stored) {
  return stored.embeddings.matrix().with_columns(0, 0);
}

bool has_sides(const StoredEmbeddings& stored) { return !stored.named.graph.sides.empty(); }

const char* side_of(const StoredEmbeddings& stored, Index node) {
  return stored.named.graph.sides[node] == 0 ? "source" : "target";
}

std::string tsv_head(const StoredEmbeddings& stored) {
  return has_sides(stored) ? "id\tside" : "id";
}

std::function<std::string(Index)> tsv_ids(const StoredEmbeddings& stored) {
  return [&stored](Index node) {
    const std::string id = tsv_field(stored.named.ids[node]);
    return has_sides(stored) ? id + '\t' + side_of(stored, node) : id;
  };
}

/// A format that has no quoting cannot hold an id with one of its separators.
void refuse_ids_with(std::string_view characters, const StoredEmbeddings& stored,
                     std::string_view format) {
  for (Index node = 0; node < stored.named.graph.nodes; ++node) {
    if (stored.named.ids[node].find_first_of(characters) == std::string_view::npos) continue;
    throw InputError(fmt::format(
        "the format {} cannot hold the id {}, for its white space; export as tsv or npy", format,
        quote(stored.named.ids[node])));
  }
}

void write_word2vec(const StoredEmbeddings& stored, const Files& files) {
  refuse_ids_with(" \t\r\n", stored, "word2vec");
  const Index nodes = stored.named.graph.nodes;
  const auto word = [&](Index node) {
    const std::string id(stored.named.ids[node]);
    return has_sides(stored) ? side_of(stored, node) + (':' + id) : id;
  };
  write_lines(files[0], {fmt::format("{} {}\n", nodes, stored.embeddings.dimension), word,
                         stored.embeddings.matrix(), ' '});
}

void write_tsv(const StoredEmbeddings& stored, const Files& files) {
  std::string head = tsv_head(stored);
  for (Index column = 0; column < stored.embeddings.dimension; ++column)
    head += fmt::format("\t{}", column);
  write_lines(files[0], {head + '\n', tsv_ids(stored), stored.embeddings.matrix()});
}

void write_npy(const StoredEmbeddings& stored, const Files& files) {
  const Index nodes = stored.named.graph.nodes;
  write_output(files[0], [&](const fs::path& temporary) {
    TextWriter writer(temporary);
    writer.write(format_npy("<f4", {nodes, stored.embeddings.dimension}, ""));
    writer.write(bytes_of(view_of(stored.embeddings.values)));
    writer.close();
  });
  write_lines(files[1], {tsv_head(stored) + '\n', tsv_ids(stored), no_numbers(stored)});
}

void write_parquet(const StoredEmbeddings& stored, const Files& files) {
  const Matrix<const float> vectors = stored.embeddings.matrix();
  TableSchema schema{{TableColumn::of_text("id")}, "edgestep embeddings"};
  if (has_sides(stored)) schema.columns.push_back(TableColumn::of_text("side"));
  schema.columns.push_back({"embedding", NumberFormat(), vectors.columns});
  write_output(files[0], [&](const fs::path& temporary) {
    const std::unique_ptr<TableWriter> table = create_parquet(temporary, schema);
    for (Index node = 0; node < vectors.rows; ++node) {
      table->add(stored.named.ids[node]);
      if (has_sides(stored)) table->add(side_of(stored, node));
      for (Index i = 0; i < vectors.columns; ++i) table->add(vectors(node, i));
    }
    table->close();
  });
}

void write_projector(const StoredEmbeddings& stored, const Files& files) {
  refuse_ids_with("\t\r\n", stored, "projector");
  write_lines(files[0], {.numbers = stored.embeddings.matrix()});
  const auto metadata = [&](Index node) {
    const std::string id(stored.named.ids[node]);
    return has_sides(stored) ? id + '\t' + side_of(stored, node) : id;
  };
  // The Projector takes a header only where there are several columns.
  write_lines(files[1], {has_sides(stored) ? "id\tside\n" : "", metadata, no_numbers(stored)});
  write_text(files[2],
             "embeddings {\n  tensor_name: \"embeddings\"\n  tensor_path: \"tensors.tsv\"\n  "
             "metadata_path: \"metadata.tsv\"\n}\n");
}

}  // namespace

const std::vector<ExportFormat>& export_formats() {
  const auto alone = [](const fs::path& output) { return Files{output}; };
  const auto with_ids = [](const fs::path& output) {
    return Files{output, fs::path(output).replace_extension(".ids.tsv")};
  };
  const auto in_folder = [](const fs::path& folder) {
    return Files{folder / "tensors.tsv", folder / "metadata.tsv",
                 folder / "projector_config.pbtxt"};
  };
  static const std::vector<ExportFormat> formats{{"word2vec", alone, write_word2vec},
                                                 {"tsv", alone, write_tsv},
                                                 {"npy", with_ids, write_npy},
                                                 {"parquet", alone, write_parquet},
                                                 {"projector", in_folder, write_projector}};
  return formats;
}

}  // namespace edgestep
