// The jobs of src/api/ as the private module edgestep._core. Jobs run without the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "api/jobs.h"
#include "data/edges/column_choice.h"
#include "edge_conv/files/model_file.h"
#include "edge_conv/files/predictions_file.h"
#include "edge_conv/jobs/jobs.h"
#include "embedding/jobs/jobs.h"
#include "embedding/jobs/queries.h"
#include "formats/output_file.h"
#include "formats/tables/column_table.h"
#include "formats/tables/held_arrays.h"

namespace edgestep {
namespace {

namespace nb = nanobind;
using api::Path;
using Texts = std::vector<std::string>;
using Part = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
/// The fields of a HeldArray: the name, the shape, the numbers, the texts, the pieces, the
/// fault, the null rows, and whether it holds times.
using GivenArray = std::tuple<std::string, std::vector<Index>, std::vector<Part>, Texts,
                              std::vector<Index>, std::string, std::vector<Index>, bool>;

NumberFormat format_of(const Part& part) {
  using Kind = NumberFormat::Kind;
  const auto code = static_cast<nb::dlpack::dtype_code>(part.dtype().code);
  return {code == nb::dlpack::dtype_code::Float  ? Kind::floating
          : code == nb::dlpack::dtype_code::Int  ? Kind::signed_integer
          : code == nb::dlpack::dtype_code::Bool ? Kind::boolean
                                                 : Kind::unsigned_integer,
          static_cast<Index>(part.itemsize())};
}

template <class T>
nb::ndarray<nb::numpy, T> to_numpy(std::vector<T> values, Index width) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(
      owned.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  std::vector<T>& kept = *owned.release();
  return {kept.data(),
          {kept.size() / std::max<Index>(1, width), static_cast<std::size_t>(width)},
          owner};
}

/// Python's hold on a job that runs in another thread: its options, its arrays, its log and its
/// stopping.
class Job {
 public:
  Job(Texts settings, bool overwrite, bool resume)
      : options{std::move(settings), overwrite, false, resume, [this] { return stopping_.load(); }},
        caller{{[this](std::string_view text) { add_message(text); },
                Log::standard_error().is_terminal},
               &inputs_,
               options.should_stop} {}

  /// Lets `name` stand for these arrays, which the job borrows.
  void hold(const Path& name, std::vector<GivenArray> arrays, bool is_table) {
    HeldArrays& held = inputs_[name] = {.is_table = is_table};
    for (auto& [column, shape, parts, texts, pieces, fault, nulls, holds_times] : arrays) {
      HeldArray& array = held.arrays.emplace_back(
          HeldArray{column, shape, {}, {}, std::move(texts), std::move(pieces), fault});
      array.nulls = std::move(nulls);
      array.holds_times = holds_times;
      for (Part& part : parts) {
        array.format = format_of(part);
        array.parts.emplace_back(static_cast<const char*>(part.data()), part.nbytes());
        borrowed_.push_back(std::move(part));
      }
    }
  }

  void stop() { stopping_ = true; }

  nb::bytes take_messages() {
    const std::scoped_lock lock(mutex_);
    const std::string taken = std::exchange(messages_, {});
    return nb::bytes(taken.data(), taken.size());
  }

  const Options options;
  const api::Caller caller;

 private:
  void add_message(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    messages_ += text;
  }

  HeldInputs inputs_;
  std::vector<Part> borrowed_;
  std::mutex mutex_;
  std::string messages_;
  std::atomic<bool> stopping_ = false;
};

void bind_jobs(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Job>(module, "Job")
      .def(nb::init<Texts, bool, bool>())
      .def("hold", &Job::hold)
      .def("take_messages", &Job::take_messages)
      .def("stop", &Job::stop);
  nb::class_<Result>(module, "Result")
      .def_ro("metrics", &Result::metrics)
      .def_ro("device", &Result::device);

  module.def(
      "train",
      [](const Path& config, const Job& job) {
        return api::train(config, job.options, job.caller);
      },
      released);
  module.def(
      "tune",
      [](const Path& config, const Job& job) { return api::tune(config, job.options, job.caller); },
      released);
  module.def(
      "knn",
      [](const Path& config, const Path& output, const Job& job) {
        return api::knn(config, output, job.options, job.caller);
      },
      released);
  nb::class_<StoredModel>(module, "Model")
      .def_static("of_image",
                  [](const nb::bytes& image) {
                    const std::string_view bytes(image.c_str(), image.size());
                    const nb::gil_scoped_release without_gil;
                    return parse_model(bytes);
                  })
      .def_ro("features", &StoredModel::features);
  module.def("predict", [](const StoredModel& model, const Path& input, bool embeds_graphs,
                           const Job& job) {
    PredictedArrays arrays = [&] {
      const nb::gil_scoped_release without_gil;
      return predict_arrays(job.caller.join(job.options), model, input, embeds_graphs, job.options);
    }();
    return std::tuple(embeds_graphs
                          ? to_numpy(std::move(arrays.graph_embeddings), arrays.embedding_width)
                          : to_numpy(std::move(arrays.rows), arrays.width),
                      to_numpy(std::move(arrays.nodes), 1));
  });
  module.def(
      "walk",
      [](const Path& edges, const Path& output, Index walks, Index length, const Job& job) {
        return api::walk(edges, output, {walks, length}, job.options, job.caller);
      },
      released);
  module.def(
      "export_file",
      [](const Path& file, const std::string& format, const Path& output, const Job& job,
         bool raw) {
        api::export_file(file, format, output, job.options.overwrite, raw, job.caller);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg("raw") = false, released);
  module.def(
      "choose_columns",
      [](const Path& file, const std::string& key, const Texts& given, bool weighted,
         const Texts& earlier, const Job& job) {
        const std::unique_ptr<ArraySource> arrays =
            open_array_source(file, Context(job.caller.log).with_inputs(job.caller.inputs));
        const EdgeQuestion question{key,
                                    {given.at(0), given.at(1), given.at(2), given.at(3)},
                                    weighted,
                                    {{earlier.at(0), earlier.at(1), earlier.at(2)}}};
        std::map<std::string, std::size_t> places;
        for (const ChosenColumn& column :
             choose_edge_columns(ColumnTable(*arrays, "", key).outline(), question))
          places[column.role] = column.position;
        return places;
      },
      released);
}

/// What messages call embeddings that came from no file.
constexpr const char* unsaved = "the model";

/// The ways in and out of embeddings in memory.
void bind_storage(nb::class_<EmbeddingQueries>& embeddings) {
  const nb::call_guard<nb::gil_scoped_release> released;
  embeddings
      .def_static(
          "open",
          [](const Path& file, const Job& job) {
            return std::make_unique<EmbeddingQueries>(api::query_context(0, job.caller), file);
          },
          released)
      .def_static(
          "fit",
          [](const Path& edges, const Path& output, const Job& job) {
            StoredEmbeddings stored;
            Result result =
                embed_edges(job.caller.join(job.options), edges, output, job.options, &stored);
            return std::tuple(std::make_unique<EmbeddingQueries>(unsaved, std::move(stored)),
                              std::move(result));
          },
          released)
      .def_static("of_image",
                  [](const nb::bytes& image, const Job& job) {
                    const std::string_view bytes(image.c_str(), image.size());
                    const nb::gil_scoped_release without_gil;
                    StoredEmbeddings stored = EmbeddingsReader("the pickle", bytes).read_all();
                    upgrade_blend(api::query_context(0, job.caller), "the pickle", stored);
                    return std::make_unique<EmbeddingQueries>(unsaved, std::move(stored));
                  })
      .def(
          "extended",
          [](const EmbeddingQueries& self, const Path& edges, const Job& job) {
            StoredEmbeddings stored = self.stored();
            extend_stored(api::query_context(0, job.caller), self.name(), stored, edges,
                          job.options);
            return std::make_unique<EmbeddingQueries>(unsaved, std::move(stored));
          },
          released)
      .def("image",
           [](const EmbeddingQueries& self) {
             const std::string image = [&] {
               const nb::gil_scoped_release without_gil;
               return image_of(self.stored());
             }();
             return nb::bytes(image.data(), image.size());
           })
      .def(
          "save",
          [](const EmbeddingQueries& self, const Path& file, const Job& job) {
            const auto& stored = self.stored();
            check_output(file, job.options.overwrite);
            during(api::query_context(0, job.caller), "saving",
                   [&] { write_embeddings(file, stored.named, stored.embeddings, stored.rules); });
          },
          released)
      .def(
          "export",
          [](const EmbeddingQueries& self, const std::string& format, const Path& output,
             const Job& job) {
            api::export_embeddings(self.stored(), format, output, job.options.overwrite,
                                   job.caller);
          },
          released);
}

/// Each of these gives a copy, which Python may change.
void bind_contents(nb::class_<EmbeddingQueries>& embeddings) {
  using Self = const EmbeddingQueries&;
  embeddings.def("purpose", [](Self self) { return self.stored().embeddings.purpose; })
      .def("weighted", [](Self self) { return self.stored().rules.weighted != false; })
      .def("columns",
           [](Self self) {
             const EdgeColumns& columns = self.stored().named.format.reading.columns;
             return Texts{columns.source, columns.target, columns.weight};
           })
      .def("ids",
           [](Self self) {
             const NodeIds& ids = self.stored().named.ids;
             nb::list texts;
             for (Index node = 0; node < ids.size(); ++node) texts.append(ids[node]);
             return texts;
           })
      .def("vectors",
           [](Self self) {
             return to_numpy(self.stored().embeddings.values, self.stored().embeddings.dimension);
           })
      .def("attention", [](Self self) { return to_numpy(self.stored().embeddings.attention, 1); })
      .def("sides", [](Self self) { return to_numpy(self.stored().named.graph.sides, 1); });
}

void bind_queries(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::enum_<Side>(module, "Side")
      .value("either", Side::either)
      .value("source", Side::source)
      .value("target", Side::target);
  nb::class_<Query>(module, "Query")
      .def(nb::init<>())
      .def_rw("top", &Query::top)
      .def_rw("side", &Query::side)
      .def_rw("skip_unknown", &Query::skip_unknown)
      .def_rw("device", &Query::device)
      .def_rw("search", &Query::search)
      .def_rw("explain", &Query::explain);
  nb::class_<EmbeddingQueries> embeddings(module, "NodeEmbeddings");
  bind_storage(embeddings);
  bind_contents(embeddings);
  embeddings
      .def(
          "rank",
          [](const EmbeddingQueries& self, bool by_cosine, const AskedIds& nodes, Query query,
             int threads, const Job& job) {
            query.settings = job.options.settings;
            std::vector<std::tuple<std::string, std::string, Index, double, std::string>> rows;
            self.rank(api::query_context(threads, job.caller), by_cosine, nodes, query,
                      [&](const Link& link) {
                        rows.emplace_back(link.source, link.target, link.rank, link.score,
                                          link.because);
                      });
            return rows;
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), released)
      .def(
          "score",
          [](const EmbeddingQueries& self, const Path& pairs, int threads, const Job& job) {
            std::vector<double> scores;
            self.score(api::query_context(threads, job.caller), pairs, job.options.settings,
                       [&](const Link& link) { scores.push_back(link.score); });
            return scores;
          },
          released);
}

}  // namespace
}  // namespace edgestep

// NOLINTNEXTLINE(readability-identifier-naming,performance-unnecessary-value-param)
NB_MODULE(_core, module) {
  namespace nb = nanobind;
  const nb::exception<edgestep::Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<edgestep::InputError> input(
      module, "InputError", nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  const nb::exception<edgestep::Stopped> stopped(module, "Stopped", error);
  edgestep::bind_jobs(module);
  edgestep::bind_queries(module);
}
