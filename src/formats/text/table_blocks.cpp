#include "formats/text/table_blocks.h"

#include <utility>

#include "base/parallel.h"
#include "edgestep/error.h"

namespace edgestep {

TableBlocks::~TableBlocks() {
  try {
    splitting_.wait();
  } catch (...) {  // NOLINT(bugprone-empty-catch): nobody wants the rows any more
  }
}

void TableBlocks::split(Part& part, Index lines_before) const {
  TableLines lines = lines_.part(part.block.text, lines_before);
  split_rows(lines, dialect_, selection_, part.block);
  part.comments = lines.comments();
}

// Only the caller's thread reads the file, so that a job can be stopped while it waits for a pipe.
void TableBlocks::load(std::vector<Part>& parts) {
  constexpr Index most_workers = 8;
  constexpr Index parts_per_worker = 4;
  parts.resize(parts_per_worker * workers_for(most_workers));
  // A short row may still take a cell for each of very many columns.
  const std::size_t bytes = block_bytes_ / (1 + selection_.columns.size() / 16);
  std::size_t count = 0;
  try {
    while (!load_failure_ && count < parts.size() &&
           lines_.take_text(bytes, parts[count].block.text))
      ++count;
  } catch (const InputError&) {
    load_failure_ = std::current_exception();
  }
  parts.resize(count);
}

bool TableBlocks::advance() {
  do {
    load(ready_);
    splitting_.wait();
    std::swap(ready_, coming_);
    for (Part& part : coming_) splitting_.run([this, &part] { split(part, 0); });
  } while (ready_.empty() && !coming_.empty());
  taken_ = 0;
  return !ready_.empty();
}

const TableBlock* TableBlocks::take_head() {
  TableBlock& block = ready_.emplace_back().block;
  taken_ = 1;
  block.last_line = lines_.reader().number();
  if (!lines_.head().empty()) split_rows(lines_, dialect_, selection_, block);
  return last_ = &block;
}

const TableBlock* TableBlocks::next() {
  if (!std::exchange(has_begun_, true)) return take_head();
  if (last_ == nullptr) return nullptr;
  const std::exception_ptr failure = last_->failure;
  const std::string unfinished(last_->unfinished);
  if (failure && unfinished.empty()) std::rethrow_exception(failure);
  const Index lines_before = last_->last_line + line_shift_;
  if (taken_ == ready_.size() && !advance()) {
    last_ = nullptr;
    if (load_failure_ || failure) std::rethrow_exception(load_failure_ ? load_failure_ : failure);
    return nullptr;
  }

  Part& part = ready_[taken_++];
  line_shift_ = lines_before;
  if (part.block.failure || !unfinished.empty()) {
    part.block.text.insert(0, unfinished);
    split(part, std::exchange(line_shift_, 0));
  }
  lines_.add_comments(part.comments, line_shift_);
  return last_ = &part.block;
}

}  // namespace edgestep
