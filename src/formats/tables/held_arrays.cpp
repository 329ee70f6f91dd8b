#include "formats/tables/held_arrays.h"

#include <numeric>

#include "edgestep/error.h"
#include "formats/tables/table_arrays.h"

namespace edgestep {
namespace {

/// An array that reads a caller's memory in place.
class BorrowedArray final : public BlockedArray {
 public:
  BorrowedArray(std::string place, const HeldArray& held)
      : BlockedArray(std::move(place), held.shape),
        held_(held),
        format_(held.format.value_or(NumberFormat())) {
    if (!held.fault.empty()) fail(held.fault);
    for (const std::string_view part : held.parts)
      starts_.push_back(starts_.back() + std::ssize(part));
  }

  void read_into(Index first, Index count, Numbers values, int axis) const override {
    if (holds_text()) fail("expected numbers, but found text");
    decode(first, count, axis, values);
    for_each_null(first, count, axis, [&](Index value, Index) { (values + value).set_null(); });
  }

  bool holds_text() const override { return !held_.format || !held_.texts.empty(); }
  bool holds_times() const override { return held_.holds_times; }
  Index float_bytes() const override {
    return holds_text() || format_.is_integer() ? 0 : format_.bytes;
  }
  NumberFormat format() const override { return format_; }
  bool fits_float32() const override { return format_.fits_float32(); }
  const std::vector<Index>* piece_offsets() const override {
    return held_.pieces.empty() ? nullptr : &held_.pieces;
  }
  Index resident_bytes() const override { return view_of(starts_).bytes(); }

 private:
  std::string describe_row(Index row) const override { return fmt::format("row {}", row); }

  void decode(Index first, Index count, int axis, Numbers values) const {
    visit_bytes(first, count, axis,
                [&](std::string_view bytes, Index done) { format_.decode(bytes, values + done); });
  }

  std::vector<std::string> spell(Index first, Index count, int axis, Nulls nulls) const override {
    if (float_bytes() > 0) return spell_floats(first, count, axis);
    std::vector<std::string> texts;
    if (holds_text()) {
      std::vector<Index> places(count);
      std::iota(places.begin(), places.end(), first);
      if (held_.format) decode(first, count, 0, places.data());
      texts.resize(count);
      for (Index i = 0; i < count; ++i) texts[i] = held_.texts.at(places[i]);
      for (Index i = 0; i < count; ++i) check_text(texts[i], first + i);
    } else {
      visit_bytes(first, count, axis, [&](std::string_view bytes, Index) {
        std::ranges::move(format_.spell(bytes), std::back_inserter(texts));
      });
    }
    for_each_null(first, count, axis,
                  [&](Index value, Index row) { texts[value] = spell_null(row, nulls); });
    return texts;
  }

  /// Calls visit(its place among the values that are read, its row) for each null among them.
  template <class Visit>
  void for_each_null(Index first, Index count, int axis, const Visit& visit) const {
    const RowRange wanted = axis == 0 ? RowRange{first, count} : RowRange{0, rows()};
    const Index unit = axis == 0 ? width() : count * width(2);
    for (auto row = std::ranges::lower_bound(held_.nulls, wanted.first);
         row != held_.nulls.end() && *row < wanted.first + wanted.count; ++row) {
      for (Index i = 0; i < unit; ++i) visit((*row - wanted.first) * unit + i, *row);
    }
  }

  /// Calls visit(bytes, how many numbers came before) for the part that Array::read() asks for.
  template <class Visit>
  void visit_bytes(Index first, Index count, int axis, const Visit& visit) const {
    const Index unit = width(axis + 1) * format_.bytes;
    for (Index row = 0; row < (axis == 0 ? 1 : rows()); ++row) {
      for_each_block(starts_, row * width() * format_.bytes + first * unit, count * unit,
                     [&](Index part, RowRange bytes, Index done) {
                       visit(held_.parts[part].substr(bytes.first, bytes.count),
                             (row * count * unit + done) / format_.bytes);
                     });
    }
  }

  const HeldArray& held_;
  NumberFormat format_;
  std::vector<Index> starts_{0};  ///< where each part starts, in bytes
};

class HeldSource final : public TableArrays {
 public:
  HeldSource(const std::filesystem::path& name, const HeldArrays& held)
      : TableArrays(name), held_(held) {
    std::vector<std::string> names(held.arrays.size());
    std::ranges::transform(held.arrays, names.begin(), &HeldArray::name);
    add_table("", std::move(names));
  }

  bool holds_tables() const override { return held_.is_table; }

 private:
  std::unique_ptr<Array> open(const std::string& name, bool /*as_pairs*/) override {
    return std::make_unique<BorrowedArray>(place_of(name), held_.arrays[locate(name).column]);
  }

  const HeldArrays& held_;
};

}  // namespace

std::unique_ptr<ArraySource> open_held(const Context& context, const std::filesystem::path& name) {
  const HeldInputs* inputs = context.held_inputs();
  if (inputs == nullptr || !inputs->contains(name))
    throw InputError(
        fmt::format("{} stood for arrays in a program's memory; name a file", name.string()));
  return std::make_unique<HeldSource>(name, inputs->at(name));
}

}  // namespace edgestep
