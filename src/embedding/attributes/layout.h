#pragma once

#include <string>
#include <vector>

#include "base/types.h"

namespace edgestep {

/// A column of a table, or the whole of a matrix. It gives one or more columns of numbers.
struct AttributeField {
  /// The embeddings' file stores these numbers.
  enum class Kind { matrix, number, date, category, words };

  Kind kind = Kind::matrix;
  std::string name;  ///< the number from 0, in a table without a header
  Index width = 1;
  /// What each column stands for: a category, a word, or the name that a matrix gives it, if any.
  std::vector<std::string> terms;

  /// Whether each column counts how often a cell has its term.
  bool counts_terms() const { return kind == Kind::category || kind == Kind::words; }
};

/// What the columns of a file of attributes mean, so that a later file can be read alike.
struct AttributeLayout {
  std::string id;  ///< a table's column of ids, named as a field is
  std::vector<AttributeField> fields;

  bool is_matrix() const { return fields.front().kind == AttributeField::Kind::matrix; }
  Index width() const {
    Index sum = 0;
    for (const AttributeField& field : fields) sum += field.width;
    return sum;
  }
};

}  // namespace edgestep
