#include "data/edges/edge_fields.h"

#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <exception>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "edgestep/error.h"
#include "formats/text/time_reader.h"

namespace edgestep {
namespace {

/// An array that holds weights beside its ids is of floats, of which only the ids must be whole.
std::vector<std::string> read_ids(const EdgeField& field, Index first, Index count) {
  std::vector<std::string> ids(count);
  if (field.array->float_bytes() > 0 && field.array->width() > 1) {
    std::vector<double> values;
    field.array->read(first, count, values, field.axis);
    for (Index i = 0; i < count; ++i)
      ids[i] = field.array->whole_text(values[field.place(i, count)]);
    return ids;
  }
  std::vector<std::string> all = field.array->read_text(first, count, field.axis);
  for (Index i = 0; i < count; ++i) ids[i] = std::move(all[field.place(i, count)]);
  return ids;
}

[[noreturn]] void fail_at(const EdgeField& field, Index edge, std::string_view cause) {
  if (field.axis == 0) field.array->refuse_nulls(edge, 1);
  field.array->fail(fmt::format("edge {}: {}", edge, cause));
}

std::vector<float> read_weights(const EdgeField& field, Index first, Index count) {
  std::vector<double> values;
  field.array->read(first, count, values, field.axis);
  std::vector<float> weights(count);
  for (Index i = 0; i < count; ++i) {
    const double weight = values[field.place(i, count)];
    if (const auto fault = weight_fault(weight)) fail_at(field, first + i, *fault);
    weights[i] = static_cast<float>(weight);
  }
  return weights;
}

/// Some edges of the arrays. Different threads read their weights, sources and targets.
class FieldBlock {
 public:
  static constexpr Index tasks = 3;

  FieldBlock(const std::vector<EdgeField>& fields, bool weighted)
      : fields_(fields), weighted_(weighted), are_integers_(have_integer_ids(fields)) {}

  static bool have_integer_ids(const std::vector<EdgeField>& fields) {
    return fields[0].array->holds_only_integers() && fields[1].array->holds_only_integers();
  }

  void move_to(RowRange edges) { edges_ = edges; }

  /// A failure waits for give_to(), so that the first in the file is the one reported.
  void read(Index task) {
    try {
      if (task > 0) {
        read_end(task - 1);
      } else if (weighted_) {
        weights_ = read_weights(fields_[2], edges_.first, edges_.count);
      }
    } catch (const InputError&) {
      failures_[task] = std::current_exception();
    }
  }

  void give_to(const EdgeSink& sink) {
    for (const std::exception_ptr& failure : failures_) {
      if (failure) std::rethrow_exception(failure);
    }
    const Index total = fields_[0].edges();
    if (are_integers_ && fit_[0] && fit_[1])
      return sink.take({integers(), view_of(weights_), total});
    for (Index end = 0; are_integers_ && end < 2; ++end) read_texts(end);
    std::vector<std::string_view> ids(2 * edges_.count);
    for (Index i = 0; i < std::ssize(ids); ++i) {
      ids[i] = texts_[i % 2][i / 2];
      if (ids[i].empty())
        fields_[0].array->fail(fmt::format("edge {} has an empty id", edges_[i / 2]));
    }
    sink.take({IdPairs{ids.data(), ids.data() + 1, edges_.count, 2}, view_of(weights_), total});
  }

 private:
  bool shares_array() const { return fields_[0].array == fields_[1].array; }

  void read_texts(Index end) { texts_[end] = read_ids(fields_[end], edges_.first, edges_.count); }

  void read_end(Index end) {
    if (!are_integers_) return read_texts(end);
    if (end == 1 && shares_array()) return;
    fields_[end].array->read(edges_.first, edges_.count, integers_[end], fields_[end].axis);
    fit_[end] = std::ranges::count(integers_[end], std::numeric_limits<Index>::lowest()) == 0;
  }

  IdPairs<Index> integers() const {
    const Index count = edges_.count;
    return {&integers_[0][fields_[0].place(0, count)],
            &integers_[shares_array() ? 0 : 1][fields_[1].place(0, count)], count,
            fields_[0].place(1, count) - fields_[0].place(0, count)};
  }

  const std::vector<EdgeField>& fields_;
  bool weighted_;
  bool are_integers_;
  RowRange edges_;
  std::vector<float> weights_;
  std::array<std::vector<Index>, 2> integers_;
  /// Whether an end has no null, and no integer too large for an Index. Otherwise it is spelt out.
  std::array<bool, 2> fit_{true, true};
  std::array<std::vector<std::string>, 2> texts_;
  std::array<std::exception_ptr, tasks> failures_;
};

/// Cuts the edges into blocks, and those into rounds whose blocks are read at once.
class Rounds {
 public:
  explicit Rounds(const std::vector<EdgeField>& fields) : edges_(fields[0].edges()) {
    Index bytes_per_edge = sizeof(double);
    // Threads that read neighbouring blocks of one slab would drive it out of each other's cache.
    bool is_direct = true;
    for (const EdgeField& field : fields) {
      bytes_per_edge += (field.axis == 0 ? field.array->width() : 2) * Index{sizeof(std::string)};
      const Array::Storage storage = field.array->storage();
      is_direct &= storage.slabs == 0 && !storage.is_serial;
    }
    block_ = divide_up(Index{1} << 23, bytes_per_edge);
    if (!FieldBlock::have_integer_ids(fields)) return;
    slab_starts_ = fields[0].array->slab_starts();
    if (is_direct || !slab_starts_.empty()) most_blocks_ = workers_for(16);
  }

  Index most_blocks() const { return most_blocks_; }

  /// The next round's blocks; none at the end.
  std::vector<RowRange> next() {
    std::vector<RowRange> blocks;
    for (const Index start = first_; first_ < edges_ && std::ssize(blocks) < most_blocks_;) {
      Index end = std::min(edges_, first_ + block_);
      if (!slab_starts_.empty()) end = *std::ranges::lower_bound(slab_starts_, end);
      if (end - start > most_edges) {
        if (!blocks.empty()) break;
        end = start + most_edges;
      }
      blocks.push_back({first_, end - first_});
      first_ = end;
    }
    return blocks;
  }

 private:
  /// The rows of a row group that Arrow writes.
  static constexpr Index most_edges = Index{1} << 20;

  Index edges_;
  Index block_ = 0;
  Index most_blocks_ = 1;
  std::vector<Index> slab_starts_;
  Index first_ = 0;
};

}  // namespace

Index visit_edges(const std::vector<EdgeField>& fields, const EdgeSink& sink) {
  const Index edges = fields[0].edges();
  for (const EdgeField& field : fields) {
    field.array->require_stored();
    if (field.edges() == edges) continue;
    field.array->fail(fmt::format("expected a value for each edge, [{}], but found {}", edges,
                                  field.array->shape_text()));
  }
  Rounds rounds(fields);
  // One round is read while the sink takes the round before, which it partly does on one thread.
  std::vector<FieldBlock> coming(rounds.most_blocks(), FieldBlock(fields, sink.weighted));
  std::vector<FieldBlock> ready = coming;
  Index ready_count = 0;
  do {
    const std::vector<RowRange> round = rounds.next();
    const Index count = std::ssize(round);
    if (count > 0) heartbeat(round.back().first + round.back().count, edges);
    tbb::task_group reading;
    for (Index i = 0; i < count; ++i) {
      coming[i].move_to(round[i]);
      for (Index task = 0; task < FieldBlock::tasks; ++task)
        reading.run([&block = coming[i], task] { block.read(task); });
    }
    for (Index i = 0; i < ready_count; ++i) ready[i].give_to(sink);
    reading.wait();
    ready.swap(coming);
    ready_count = count;
  } while (ready_count > 0);
  std::set<const Array*> arrays;
  Index bytes = 0;
  for (const EdgeField& field : fields)
    bytes += arrays.insert(field.array).second ? field.array->resident_bytes() : 0;
  return bytes;
}

std::vector<double> read_times(const EdgeField& field, Index edges) {
  const Array& array = *field.array;
  if (field.edges() != edges) {
    array.fail(fmt::format("expected a time for each edge, [{}], but found {}", edges,
                           array.shape_text()));
  }

  TimeReader times;
  const auto add = [&](Index edge, auto time) {
    if (const auto fault = times.add(time)) fail_at(field, edge, *fault);
  };
  if (!array.holds_text()) {
    for_each_row(array, [&](Index edge, const double* row) { add(edge, row[field.position]); });
    return times.finish(array.place());
  }
  constexpr Index block = Index{1} << 16;
  for (Index edge = 0; edge < field.edges();) {
    for (const std::string& text : read_ids(field, edge, std::min(block, field.edges() - edge))) {
      const std::optional<double> number = parse_number<double>(text);
      number ? add(edge++, *number) : add(edge++, std::string_view(text));
    }
  }
  return times.finish(array.place());
}

}  // namespace edgestep
