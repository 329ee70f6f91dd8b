#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace edgestep {

/// Gathers a column of times: numbers, or dates that may have a time of day and a zone. Only the
/// whole column can tell whether 03/04/2020 is in March or in April.
class TimeReader {
 public:
  /// Each returns the cause, if the value cannot be used.
  std::optional<std::string> add(double number);
  std::optional<std::string> add(std::string_view date);

  /// The numbers as they are, or the dates as seconds from 1970. Throws InputError, which starts
  /// with `place`, if the dates could be read in two ways.
  std::vector<double> finish(const std::string& place);

 private:
  bool has_numbers_ = false;
  /// Either is absent once a date has ruled it out.
  std::optional<std::vector<double>> day_first_{std::in_place};
  std::optional<std::vector<double>> month_first_{std::in_place};
  std::string ambiguous_;  ///< the first date that they read differently
};

}  // namespace edgestep
