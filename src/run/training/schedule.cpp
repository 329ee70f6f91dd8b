#include "run/training/schedule.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "run/config/schema.h"

namespace edgestep {
namespace {

/// How often the loss has gone more than `patience` epochs without falling by a ten-thousandth.
Index count_plateaus(const std::vector<double>& losses, Index patience) {
  double lowest = INFINITY;
  Index idle_epochs = 0;
  Index plateaus = 0;
  for (const double loss : losses) {
    if (loss + 1e-4 * std::abs(loss) < lowest) {
      lowest = loss;
      idle_epochs = 0;
    } else if (++idle_epochs > patience) {
      ++plateaus;
      idle_epochs = 0;
    }
  }
  return plateaus;
}

/// The share of the way down that flat_decay has gone. It falls in the last 30% of the epochs.
double share_decayed(Index epoch, Index epochs) {
  const Index falling = std::max<Index>(1, 3 * epochs / 10);
  const Index fallen = std::max<Index>(0, epoch + 1 - (epochs - falling));
  return static_cast<double>(fallen) / static_cast<double>(falling);
}

}  // namespace

void Schedule::add_keys(Schema& schema) {
  using namespace codec;
  schema.add("train.schedule", kind,
             choice<Kind>({{"constant", Kind::constant},
                           {"step", Kind::step},
                           {"cosine", Kind::cosine},
                           {"plateau", Kind::plateau},
                           {"flat_decay", Kind::flat_decay}}),
             "How the rate changes between epochs.");
  schema.add("train.step_epochs", step_epochs, integer(1),
             "How often step changes the rate, or how many epochs plateau bears without a lower "
             "validation loss.");
  schema.add("train.step_factor", step_factor, positive(1),
             "What step and plateau multiply the rate by.");
  schema.add("train.final_rate", final_rate, or_unset(non_negative()),
             "The rate that the schedule falls towards, and never below. If left out, it is a "
             "hundredth of the first rate for flat_decay, and otherwise 0.");
  schema.add("train.warmup", warmup, or_unset(fraction()),
             "The share of the steps over which the rate rises linearly at the start.");
}

void Schedule::check(const Schema& schema, double first_rate) const {
  const Schedule usual;
  const bool steps = kind == Kind::step || kind == Kind::plateau;
  const std::string stepping = "train.schedule: step or plateau";
  schema.needs("train.step_epochs", step_epochs != usual.step_epochs, steps, stepping);
  schema.needs("train.step_factor", step_factor != usual.step_factor, steps, stepping);
  schema.needs("train.final_rate", final_rate > 0, kind != Kind::constant, "train.schedule");
  if (final_rate > first_rate)
    schema.reject("train.final_rate", "is a rate, and must not exceed train.learning_rate");
}

double Schedule::rate(double first_rate, Index epoch, Index epochs,
                      const std::vector<double>& losses) const {
  if (kind == Kind::constant) return first_rate;
  if (kind == Kind::cosine) {
    const double done = static_cast<double>(epoch) / static_cast<double>(epochs);
    return final_rate + (first_rate - final_rate) * ((1 + std::cos(std::numbers::pi * done)) / 2);
  }
  if (kind == Kind::flat_decay) {
    const double fall = final_rate > 0 ? final_rate / first_rate : 0.01;
    return first_rate * std::pow(fall, share_decayed(epoch, epochs));
  }
  const Index falls =
      follows_validation() ? count_plateaus(losses, step_epochs) : epoch / step_epochs;
  return std::max(final_rate, first_rate * std::pow(step_factor, falls));
}

double Schedule::warmth(Index step, Index steps) const {
  const double rising = std::max(1.0, std::round(warmup * static_cast<double>(steps)));
  return std::min(1.0, static_cast<double>(step + 1) / rising);
}

}  // namespace edgestep
