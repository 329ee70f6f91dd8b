#include "formats/text/parallel_text.h"

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "base/workers.h"

namespace edgestep {

void write_rows(TextWriter& writer, Index rows, Index values,
                const std::function<void(RowRange, std::string&)>& spell) {
  /// Pieces lie on different cache lines, because different threads write to them.
  struct alignas(128) Piece {
    RowRange rows;
    std::string text;
  };
  // A second piece for each thread lets it go on while its first waits to be written.
  std::vector<Piece> pieces(2 * workers_for(32));
  Index first = 0;
  const auto load = [&](Index piece) {
    pieces[piece].rows = {first, std::min(rows_per_task(values), rows - first)};
    first += pieces[piece].rows.count;
    return pieces[piece].rows.count > 0;
  };
  const auto work = [&](Index piece) {
    heartbeat();
    pieces[piece].text.clear();
    spell(pieces[piece].rows, pieces[piece].text);
  };
  run_on_workers(std::ssize(pieces),
                 {load, work, [&](Index piece) { writer.write(pieces[piece].text); }});
}

}  // namespace edgestep
