// Ids and labels are text, so one that a program has left out or spelt anew becomes another.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace edgestep {

/// What the text may have been before: 7 for 7.0, =a for '=a in our own CSV, another Unicode normal
/// form, or the same without its odd spaces or a remark at its end.
std::vector<std::string> other_spellings(std::string_view text);

/// Whether the text is empty, or one that programs write for a missing value, such as NA.
bool looks_missing(std::string_view text);

/// Why this id or label may not be meant, in words that start with the text itself; empty if
/// nothing says so. `is_another` recognises the file's other ids or labels.
std::string doubt_spelling(std::string_view text,
                           const std::function<bool(std::string_view)>& is_another);

}  // namespace edgestep
