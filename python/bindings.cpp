// The jobs of src/api/ as the private module edgestep._core. Jobs run without the GIL.
#include <nanobind/nanobind.h>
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
#include "embedding/jobs/queries.h"

namespace edgestep {
namespace {

namespace nb = nanobind;
using api::Path;
using Texts = std::vector<std::string>;

/// Python's hold on a job that runs in another thread: its options, its log and its stopping.
class Job {
 public:
  Job(Texts settings, bool overwrite, bool resume)
      : options{std::move(settings), overwrite, false, resume, [this] { return stopping_.load(); }},
        log{[this](std::string_view text) { add_message(text); },
            Log::standard_error().is_terminal} {}

  void stop() { stopping_ = true; }

  nb::bytes take_messages() {
    const std::scoped_lock lock(mutex_);
    const std::string taken = std::exchange(messages_, {});
    return nb::bytes(taken.data(), taken.size());
  }

  const Options options;
  const Log log;

 private:
  void add_message(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    messages_ += text;
  }

  std::mutex mutex_;
  std::string messages_;
  std::atomic<bool> stopping_ = false;
};

using Rows = std::vector<std::tuple<std::string, std::string, std::int64_t, double>>;

/// The rows that `ask(context, visitor)` gives.
template <class Ask>
Rows collect(const Job& job, const Ask& ask) {
  const Context context(job.log, job.options.should_stop);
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
      .def("take_messages", &Job::take_messages)
      .def("stop", &Job::stop);
  nb::class_<Result>(module, "Result")
      .def_ro("metrics", &Result::metrics)
      .def_ro("device", &Result::device);

  module.def(
      "train",
      [](const Path& config, const Job& job) { return api::train(config, job.options, job.log); },
      released);
  module.def(
      "tune",
      [](const Path& config, const Job& job) { return api::tune(config, job.options, job.log); },
      released);
  module.def(
      "embed",
      [](const Path& edges, const Path& output, const Job& job) {
        return api::embed(edges, output, job.options, job.log);
      },
      released);
  module.def(
      "extend",
      [](const Path& embeddings, const Path& edges, const Path& output, const Job& job) {
        return api::extend(embeddings, edges, output, job.options, job.log);
      },
      released);
  module.def(
      "knn",
      [](const Path& config, const Path& output, const Job& job) {
        return api::knn(config, output, job.options, job.log);
      },
      released);
  module.def(
      "predict",
      [](const Path& model, const std::vector<Path>& inputs, const Path& output, bool graphs,
         const Job& job) {
        return api::predict(model, inputs, output, {.graphs = graphs}, job.options, job.log);
      },
      released);
  module.def(
      "walk",
      [](const Path& edges, const Path& output, Index walks, Index length, const Job& job) {
        return api::walk(edges, output, {walks, length}, job.options, job.log);
      },
      released);
  module.def(
      "export_file",
      [](const Path& file, const std::string& format, const Path& output, const Job& job) {
        api::export_file(file, format, output, job.options.overwrite, job.log);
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
      .def(nb::init<const Path&>(), released)
      .def(
          "rank",
          [](const EmbeddingQueries& self, bool by_cosine, const EmbeddingQueries::Ids& nodes,
             Index top, Side side, bool skip_unknown, const std::string& device, const Job& job) {
            const Query query{top, side, {}, {}, job.options.settings, skip_unknown, device};
            return collect(job, [&](const Context& context, const LinkVisitor& visit) {
              by_cosine ? self.similar(context, nodes, query, visit)
                        : self.recommend(context, nodes, query, visit);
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
