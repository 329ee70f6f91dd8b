// The public C++ API as the private module edgestep._core. Jobs run without the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <iostream>
#include <mutex>
#include <utility>

#include "edgestep/results.h"
#include "edgestep/train.h"

namespace edgestep {
namespace {

namespace nb = nanobind;
using Path = std::filesystem::path;
using Texts = std::vector<std::string>;

/// Python's hold on a job that runs in another thread. It takes the place of standard error.
class Channel final : public std::streambuf {
 public:
  void open() { original_ = std::cerr.rdbuf(this); }
  void close() { std::cerr.rdbuf(original_); }

  nb::bytes take_messages() {
    const std::scoped_lock lock(mutex_);
    const std::string taken = std::exchange(messages_, {});
    return nb::bytes(taken.data(), taken.size());
  }

  void stop() { stopping_ = true; }
  Options options(Texts settings, bool overwrite, bool resume) {
    return {std::move(settings), overwrite, false, resume, [this] { return stopping_.load(); }};
  }

 private:
  std::streamsize xsputn(const char* text, std::streamsize size) override {
    const std::scoped_lock lock(mutex_);
    messages_.append(text, size);
    return size;
  }

  int overflow(int c) override {
    const auto one = static_cast<char>(c);
    if (c != traits_type::eof()) xsputn(&one, 1);
    return traits_type::not_eof(c);
  }

  std::streambuf* original_ = nullptr;
  std::mutex mutex_;
  std::string messages_;
  std::atomic<bool> stopping_ = false;
};

using Rows = std::vector<std::tuple<std::string, std::string, std::int64_t, double>>;

LinkVisitor collect(Rows& rows, const Options& options) {
  return [&](const Link& link) {
    if (options.should_stop()) throw Stopped("on request");
    rows.emplace_back(link.source, link.target, link.rank, link.score);
  };
}

void bind_jobs(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Channel>(module, "Channel")
      .def(nb::init<>())
      .def("open", &Channel::open)
      .def("close", &Channel::close)
      .def("take_messages", &Channel::take_messages)
      .def("stop", &Channel::stop)
      .def("options", &Channel::options, nb::keep_alive<0, 1>());
  const nb::class_<Options> opaque(module, "Options");
  nb::class_<Result>(module, "Result")
      .def_ro("metrics", &Result::metrics)
      .def_ro("device", &Result::device);

  module.def("train", &train, released);
  module.def("tune", &tune, released);
  module.def("embed", &embed, released);
  module.def("knn", &knn, released);
  module.def("export_file", &export_file, released);
  module.def(
      "classify",
      [](const Path& model, const std::vector<Path>& inputs, const Path& output, bool graphs,
         const Options& options) {
        return classify(model, inputs, output, {.graphs = graphs}, options);
      },
      released);
  module.def(
      "walk",
      [](const Path& edges, const Path& output, std::int64_t walks, std::int64_t length,
         const Options& options) {
        return walk(edges, output, {walks, length}, options);
      },
      released);
}

void bind_queries(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::enum_<Side>(module, "Side")
      .value("either", Side::either)
      .value("source", Side::source)
      .value("target", Side::target);
  nb::class_<NodeEmbeddings>(module, "NodeEmbeddings")
      .def(nb::init<const Path&>(), released)
      .def(
          "similar",
          [](const NodeEmbeddings& self, const std::string& node, std::int64_t top, Side side,
             const Options& options) {
            Rows rows;
            self.similar(node, {top, side}, collect(rows, options));
            return rows;
          },
          released)
      .def(
          "recommend",
          [](const NodeEmbeddings& self, const Texts& nodes, bool all, std::int64_t top, Side side,
             const Options& options) {
            Rows rows;
            all ? self.recommend_all({top, side}, collect(rows, options))
                : self.recommend(nodes, {top, side}, collect(rows, options));
            return rows;
          },
          released)
      .def(
          "score",
          [](const NodeEmbeddings& self, const Path& pairs, const Options& options) {
            Rows rows;
            self.score(pairs, options.settings, collect(rows, options));
            return rows;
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
