#pragma once

#include "formats/text/dialect.h"
#include "formats/text/table_lines.h"

namespace edgestep {

/// Makes every guess about a text table, from its first lines and from what `source` says. It
/// consumes nothing. Where two readings are about as likely it throws AmbiguousInput, which names
/// the key that settles it. There are at least two columns.
Dialect sniff(const TableLines& lines, const TableSource& source,
              const std::vector<Column>& columns);

}  // namespace edgestep
