#include "formats/text/dialect.h"

#include <fmt/format.h>

#include "base/text.h"
#include "formats/input_file.h"

namespace edgestep {

void DoubtfulRow::refuse() const {
  throw AmbiguousInput(
      fmt::format("{}: cannot tell whether {} and {} name the columns or are data; set {}.header "
                  "to true or false",
                  place, quote(first), quote(second), key),
      key + ".header", taken_for_header ? "false" : "true");
}

}  // namespace edgestep
