#pragma once

#include <tbb/task_group.h>

#include "formats/text/table_block.h"

namespace edgestep {

/// A table's rows, a block at a time and in order. The other threads split the blocks that follow
/// while the caller works on one.
///
/// Such a thread cannot know a block's first line number, nor whether the block starts within a
/// quotation. It counts from 0 and assumes not. In the rare block where that matters, the caller's
/// thread splits the lines again, so the rows and the errors are those of reading line by line.
class TableBlocks {
 public:
  /// The arguments must outlast this. Each block takes about `block_bytes` of the text.
  TableBlocks(TableLines& lines, const Dialect& dialect, const ColumnSelection& selection,
              std::size_t block_bytes)
      : lines_(lines), dialect_(dialect), selection_(selection), block_bytes_(block_bytes) {}
  TableBlocks(const TableBlocks&) = delete;
  TableBlocks& operator=(const TableBlocks&) = delete;
  ~TableBlocks();

  /// The next block, which may have no rows and lasts until the next call; null at the end. A
  /// line's InputError is thrown once the rows before it have been given.
  const TableBlock* next();

  /// What to add to the last block's line numbers.
  Index line_shift() const { return line_shift_; }

 private:
  struct Part {
    TableBlock block;
    TableLines::Comments comments;
  };

  const TableBlock* take_head();
  void split(Part& part, Index lines_before) const;
  void load(std::vector<Part>& parts);
  /// Makes the next parts ready, and returns false if there are none.
  bool advance();

  TableLines& lines_;
  const Dialect& dialect_;
  const ColumnSelection& selection_;
  std::size_t block_bytes_;

  bool has_begun_ = false;
  const TableBlock* last_ = nullptr;
  Index line_shift_ = 0;
  std::vector<Part> ready_;
  std::size_t taken_ = 0;  ///< how many of the ready parts have been given
  std::vector<Part> coming_;
  tbb::task_group splitting_;  ///< works on the coming parts
  /// A failure of the file itself waits until the lines before it have been given.
  std::exception_ptr load_failure_;
};

}  // namespace edgestep
