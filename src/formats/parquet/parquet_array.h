#pragma once

#include <atomic>
#include <mutex>

#include "formats/parquet/list_shape.h"
#include "formats/parquet/parquet_table.h"
#include "formats/tables/table_arrays.h"

namespace edgestep {

/// How a column's values make an array. Lists that all have one length are a dimension of it, and
/// lists of several lengths are its pieces.
struct ColumnLayout {
  std::string column;          ///< the column in which the layout was found
  std::vector<Index> entries;  ///< the number of entries in each row group
  std::vector<Index> shape;
  std::vector<Index> first_values;  ///< each row group's first value, and a closing entry
  std::vector<Index> pieces;        ///< empty unless the column is ragged
  bool is_transposed = false;       ///< whether a row has all its sources, and then its targets
  ListShape::NullLists null_lists;
};

/// A column of a table, which is decoded a row group at a time.
class ParquetArray final : public BlockedArray {
 public:
  /// Finding the lengths of lists takes a pass over the column. So a column of plain lists that has
  /// as many entries in each row group as one of `layouts` takes that layout, and confirms it as it
  /// is read. Any other column adds its own layout to the list.
  ParquetArray(std::string place, const ParquetTable& table, std::string name, bool as_pairs,
               std::vector<std::shared_ptr<const ColumnLayout>>& layouts,
               std::shared_ptr<SlabCache> cache);

  void read_into(Index first, Index count, Numbers values, int axis) const override;
  bool holds_text() const override { return column(0).kind == ParquetColumn::Kind::text; }
  bool holds_times() const override { return column(0).is_time; }
  bool exceeds_format() const override { return exceeds_format_; }
  Index float_bytes() const override {
    return holds_text() || format_.is_integer() ? 0 : format_.bytes;
  }
  NumberFormat format() const override { return format_; }
  bool fits_float32() const override { return format_.fits_float32(); }
  const std::vector<Index>* piece_offsets() const override {
    return layout_->pieces.empty() ? nullptr : &layout_->pieces;
  }
  void prefetch(RowRange rows) const override;
  Storage storage() const override;
  std::vector<Index> slab_starts() const override {
    return shape().size() == 1 ? layout_->first_values : std::vector<Index>();
  }
  Index resident_bytes() const override;

 private:
  /// Some numbers of a slab.
  struct Stretch {
    NumberFormat format;
    std::string_view bytes;
    Index before = 0;                            ///< how many of the wanted values came before
    const std::vector<bool>* is_null = nullptr;  ///< marks the slab's null integers, if it has any
    Index first = 0;                             ///< the first value's place within the slab

    template <class Visit>
    void for_each_null(const Visit& visit) const {
      for (Index i = 0; is_null != nullptr && i < std::ssize(bytes) / format.bytes; ++i) {
        if ((*is_null)[first + i]) visit(before + i);
      }
    }
  };

  /// Integers have no NaN, so a row group's nulls are noted when it is first decoded. They are not
  /// in its slab, because the sizes of slabs decide the order of a shuffled epoch.
  struct GroupNulls {
    std::atomic<bool> are_known = false;
    std::vector<bool> is_null;  ///< empty if no value is null
  };

  const ParquetColumn& column(Index part) const {
    return table_.parts[part].footer->columns()[numbers_[part]];
  }
  std::string describe_row(Index row) const override { return table_.describe_row(row); }
  void find_in_parts();
  std::vector<Index> count_entries() const;
  ColumnLayout find_layout(bool as_pairs) const;
  /// Gives the group's entries to `shape`, and then to `visit`.
  void scan(Index group, ListShape& shape,
            const std::function<void(const ParquetEntries&)>& visit) const;
  ListShape scan_all(ListShape::NullLists null_lists) const;
  /// Gives the values that are not null to `take`, with how many came before, and returns the runs
  /// of nulls. It fails unless they fit the layout.
  std::vector<RowRange> decode(Index group,
                               const std::function<void(const ParquetEntries&, Index)>& take) const;
  Index first_value(Index row) const;
  Index values_in(Index group) const {
    return layout_->first_values[group + 1] - layout_->first_values[group];
  }
  Index row_of(Index value) const override;
  void check_group_bytes(Index bytes, Index group) const;
  void transpose(Index group, Index bytes, char* values) const;
  void note_nulls(Index group, const std::vector<RowRange>& nulls) const;
  const std::vector<bool>* null_integers(Index group) const;
  void fill_slab(Index group, const NumberFormat& format, char* slab) const;
  /// Visits the numbers of some rows. Decimals come as doubles, unless `as_integers`.
  void visit_numbers(Index first, Index count, bool as_integers,
                     const std::function<void(const Stretch&)>& visit) const;
  void load_texts(Index group) const;
  std::vector<std::string> spell(Index first, Index count, int axis, Nulls nulls) const override;

  const ParquetTable& table_;
  std::string name_;
  std::vector<Index> numbers_;  ///< the column's number in each part
  NumberFormat format_;
  bool exceeds_format_ = false;
  std::shared_ptr<const ColumnLayout> layout_;
  std::shared_ptr<SlabCache> cache_;
  Index number_in_cache_;
  /// Where each row group was last decoded to. That memory may be gone, so this is only for
  /// prefetching.
  mutable std::vector<std::atomic<std::uintptr_t>> addresses_;
  mutable std::vector<GroupNulls> nulls_;
  mutable std::mutex noting_;

  // Text is read in order, so the last row group is all that is kept.
  mutable std::mutex mutex_;
  mutable Index text_group_ = -1;
  mutable std::vector<std::string> texts_;
  mutable std::vector<char> is_null_text_;  ///< empty if no text is null
};

}  // namespace edgestep
