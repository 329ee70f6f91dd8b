// The jobs of src/api/ as the private module edgestep._core. Jobs run without the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "api/jobs.h"
#include "data/edges/column_choice.h"
#include "edge_conv/files/predictions_file.h"
#include "edge_conv/jobs/jobs.h"
#include "embedding/jobs/queries.h"
#include "formats/tables/column_table.h"
#include "formats/tables/held_arrays.h"

namespace edgestep {
namespace {

namespace nb = nanobind;
using api::Path;
using Texts = std::vector<std::string>;
using Part = nb::ndarray<nb::ro, nb::c_contig, nb::device::cpu>;
/// The fields of a HeldArray: the name, the shape, the numbers or else the texts, the pieces, the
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

using Rows = std::vector<std::tuple<std::string, std::string, std::int64_t, double>>;

/// The rows that `ask(context, visitor)` gives.
template <class Ask>
Rows collect(const Job& job, const Ask& ask) {
  const Context context =
      Context(job.caller.log, job.options.should_stop).with_inputs(job.caller.inputs);
  Rows rows;
  ask(context, [&](const Link& link) {
    context.stop_if_asked();
    rows.emplace_back(link.source, link.target, link.rank, link.score);
  });
  return rows;
}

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
      "embed",
      [](const Path& edges, const Path& output, const Job& job) {
        return api::embed(edges, output, job.options, job.caller);
      },
      released);
  module.def(
      "extend",
      [](const Path& embeddings, const Path& edges, const Path& output, const Job& job) {
        return api::extend(embeddings, edges, output, job.options, job.caller);
      },
      released);
  module.def(
      "knn",
      [](const Path& config, const Path& output, const Job& job) {
        return api::knn(config, output, job.options, job.caller);
      },
      released);
  module.def("predict", [](const nb::bytes& model, const Path& input, bool embeds_graphs,
                           const Job& job) {
    const std::string_view image(model.c_str(), model.size());
    PredictedArrays arrays = [&] {
      const nb::gil_scoped_release without_gil;
      return predict_arrays(job.caller.join(job.options), image, input, embeds_graphs, job.options);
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

void bind_queries(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::enum_<Side>(module, "Side")
      .value("either", Side::either)
      .value("source", Side::source)
      .value("target", Side::target);
  nb::class_<EmbeddingQueries>(module, "NodeEmbeddings")
      .def(
          "__init__",
          [](EmbeddingQueries* self, const Path& file, const Job& job) {
            new (self) EmbeddingQueries(Context(job.caller.log, job.options.should_stop), file);
          },
          released)
      .def_prop_ro("purpose",
                   [](const EmbeddingQueries& self) { return self.stored().embeddings.purpose; })
      .def_prop_ro(
          "weighted",
          [](const EmbeddingQueries& self) { return self.stored().rules.weighted != false; })
      .def(
          "rank",
          [](const EmbeddingQueries& self, bool by_cosine, const EmbeddingQueries::Ids& nodes,
             Index top, Side side, bool skip_unknown, const std::string& device, const Job& job) {
            const Query query{top, side, {}, {}, job.options.settings, skip_unknown, device};
            return collect(job, [&](const Context& context, const LinkVisitor& visit) {
              self.rank(context, by_cosine, nodes, query, visit);
            });
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
          released)
      .def(
          "score",
          [](const EmbeddingQueries& self, const Path& pairs, const Job& job) {
            return collect(job, [&](const Context& context, const LinkVisitor& visit) {
              self.score(context, pairs, job.options.settings, visit);
            });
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
