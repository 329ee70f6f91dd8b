#include <cmath>
#include <numbers>
#include <random>

#include "support/device.h"
#include "support/graphs.h"

namespace edgestep::test {
namespace {

double softplus(double z) { return std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))); }
double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

/// Random pairs on the host, with their losses and gradients worked out one pair at a time. One
/// source has many walks, and a quarter of all pairs share one target.
struct PairsCase {
  static constexpr Index nodes = TargetBlock::alignment + 700;
  static constexpr Index negatives_each = 3;

  PairsCase(Index table_width, Index walk_hops) : width(table_width), hops(walk_hops) {
    for (Index i = 0; i < sources.count; ++i) {
      const auto source = static_cast<Node>(sources[i]);
      const Index walks = i == 9 ? 3000 / hops : i % 4;
      offsets.push_back(offsets.back() + walks);
      starts.insert(starts.end(), walks, source);
      for (Index pair = 0; pair < walks * hops; ++pair) visited.push_back(add(i, pair % hops));
      for (Index pair = 0; pair < negatives_each; ++pair) negatives.push_back(add(i, hops));
    }
  }

  Node add(Index row, Index term) {
    const auto kind = generator() % 8;
    if (kind == 0) return no_node;
    const auto target = static_cast<Node>(kind < 3 ? 4345 : generator() % (nodes - 50));
    const Index source = sources[row];
    double score = 0;
    for (Index c = 0; c < width; ++c) score += left[source * width + c] * right[target * width + c];
    const bool negative = term == hops;
    terms[term] += negative ? negative_weights[source] * softplus(score)
                            : walk_weights[source] * softplus(-score);
    const double slope = negative ? negative_weights[source] * sigmoid(score)
                                  : -walk_weights[source] * attention[term] * sigmoid(-score);
    for (Index c = 0; c < width; ++c) {
      left_gradient[row * width + c] += slope * right[target * width + c];
      right_gradient[target * width + c] += slope * left[source * width + c];
    }
    touched[target] = 1;
    return target;
  }

  Index width;
  Index hops;
  RowRange sources{2, 231, 3};
  std::mt19937 generator{1};
  std::vector<float> left = coarse(random_floats(nodes * width, -1, 1, 1));
  std::vector<float> right = coarse(random_floats(nodes * width, -1, 1, 2));
  std::vector<float> attention = random_floats(hops, 0.1F, 1, 3);
  std::vector<float> walk_weights = random_floats(nodes, 0.5F, 1, 4);
  std::vector<float> negative_weights = random_floats(nodes, 1, 9, 5);
  std::vector<Index> offsets{0};
  std::vector<Node> starts;
  std::vector<Node> visited;
  std::vector<Node> negatives;
  std::vector<double> terms = std::vector<double>(hops + 1, 1);
  std::vector<double> left_gradient = std::vector<double>(sources.count * width);
  std::vector<double> right_gradient = std::vector<double>(nodes * width);
  std::vector<std::uint8_t> touched = std::vector<std::uint8_t>(nodes);
};

using LossOperationsTest = DeviceTest;

TEST_F(LossOperationsTest, PairGradientsAreTheSumsOverThePairs) {
  for (const auto& [width, hops, precision] :
       {std::tuple<Index, Index, Precision>{16, 19, Precision::float32},
        {64, 5, Precision::float32},
        {80, 1, Precision::float32},
        {48, 3, Precision::bfloat16}}) {
    const PairsCase host(width, hops);
    const Pairs pairs{host.sources,
                      upload(host.offsets),
                      upload(host.starts),
                      upload(host.visited, hops),
                      upload(host.negatives, PairsCase::negatives_each),
                      upload(host.walk_weights),
                      upload(host.negative_weights)};
    const Tables tables{upload(host.left, width, precision).with_rows(host.sources),
                        upload(host.right, width, precision), upload(host.attention)};
    // Stale values must be replaced in the rows touched, and only there.
    const Matrix<float> of_left = upload(std::vector<float>(host.left_gradient.size(), 7), width);
    const Matrix<float> of_right = upload(std::vector<float>(host.right.size(), 7), width);
    const View<std::uint8_t> touched = uninitialised<std::uint8_t>(PairsCase::nodes);
    const View<double> terms = upload(std::vector<double>(hops + 1, 1));
    const Scratch memory = scratch(device().pair_gradients_scratch_bytes(pairs.counts(tables)));
    device().source_gradients(pairs, tables, of_left, terms, memory);
    for (const RowRange rows :
         {RowRange{0, TargetBlock::alignment}, {TargetBlock::alignment, 700}}) {
      device().target_gradients(
          pairs.counts(tables), tables.left,
          {rows.first, of_right.with_rows(rows), touched.part(rows.first, rows.count)}, memory);
    }

    std::vector<double> right_gradient = host.right_gradient;
    for (std::size_t i = 0; i < right_gradient.size(); ++i) {
      if (host.touched[i / width] == 0) right_gradient[i] = 7;
    }
    EXPECT_TRUE(close(fetch(terms), host.terms));
    EXPECT_TRUE(close(fetch(of_left), host.left_gradient));
    EXPECT_TRUE(close(fetch(of_right), right_gradient));
    EXPECT_EQ(fetch(touched), host.touched);
  }
}

// Only the right table's last rows exist, and its start is where it would be if all did. The
// source has four pairs, because CUDA would read row 0 to fill up a batch of them.
TEST_F(LossOperationsTest, RowsBeyondFourBillionValuesAreFound) {
  constexpr Index width = 64;
  constexpr Node first = 100'000'000;
  std::vector<float> last_rows(width, 3);
  last_rows.resize(2 * width, 5);
  const Tables tables{
      upload(std::vector<float>(width), width),
      Matrix<const float>{shifted(upload(last_rows), first * width).data, first + 2, width},
      upload<float>({1})};
  const View<float> weights = shifted(upload<float>({1, 1}), first);
  const Pairs pairs{{first + 1, 1},
                    upload<Index>({0, 2}),
                    upload<Node>({first + 1, first + 1}),
                    upload<Node>({first, first}, 1),
                    upload<Node>({first + 1, first + 1}, 2),
                    weights,
                    weights};
  // The scratch memory for so many targets is reserved, and hardly touched.
  const Matrix<float> gradient = upload(std::vector<float>(width), width);
  device().source_gradients(pairs, tables, gradient, upload<double>({0, 0}),
                            scratch(device().pair_gradients_scratch_bytes(pairs.counts(tables))));
  // All the scores are 0, so a positive pair's row counts −1/2 and a negative's 1/2.
  EXPECT_TRUE(close(fetch(gradient), std::vector<double>(width, 5 - 3)));
}

TEST_F(LossOperationsTest, TileLossHandlesSaturatedScoresAndManyHops) {
  constexpr Index nodes = 141;
  constexpr Index sources = 19;
  constexpr Index hops = 18;
  constexpr Index size = nodes * sources;
  const std::vector<float> scores = random_floats(size, -150, 150, 1);
  const std::vector<float> attention = random_floats(hops, 0, 0.1F, 2);
  std::vector<float> powers = random_floats(hops * size, -1, 1, 3);
  for (float& power : powers) power = std::max(power, 0.0F);

  std::vector<double> terms(hops + 1, 1);
  std::vector<double> slopes(size);
  const View<double> resident_terms = upload(terms);
  for (Index i = 0; i < size; ++i) {
    const double negative = powers[i] == 0 ? 0.5 : 0;
    terms[hops] += negative * softplus(scores[i]);
    slopes[i] = negative * sigmoid(scores[i]);
    for (Index k = 0; k < hops; ++k) {
      terms[k] += powers[k * size + i] * softplus(-scores[i]);
      slopes[i] -= attention[k] * powers[k * size + i] * sigmoid(-scores[i]);
    }
  }
  const Matrix<float> resident = upload(scores, sources);
  device().tile_loss({{0, sources}, upload(powers, size), upload(attention), {}, 0.5F}, resident,
                     resident_terms, scratch(device().tile_loss_scratch_bytes(nodes, hops)));
  EXPECT_TRUE(close(fetch(resident_terms), terms));
  EXPECT_TRUE(close(fetch(resident), slopes));
}

TEST_F(LossOperationsTest, SoftmaxSurvivesLargeLogitsAndMoreHopsThanABlockHasThreads) {
  std::vector<float> logits(300, 1000);
  logits[299] = 1001;
  std::vector<double> expected(300, 1 / (299 + std::numbers::e));
  expected[299] *= std::numbers::e;
  const View<float> attention = uninitialised<float>(300);
  device().softmax(upload(logits), attention);
  EXPECT_TRUE(close(fetch(attention), expected));
}

TEST_F(LossOperationsTest, AttentionGradientMatchesAWorkedExample) {
  // positive = 0.25 · 4 + 0.75 · 8 = 7, so the penalty's strength is 0.5 + 0.1 · 7 = 1.2.
  const View<float> gradient = uninitialised<float>(2);
  const View<double> total = upload<double>({100});
  device().attention_gradient({upload<float>({1, -2}),
                               upload<float>({0.25F, 0.75F}),
                               upload<double>({4, 8, 3}),
                               {0.5, 0.1}},
                              gradient, total);
  EXPECT_TRUE(close(fetch(gradient), std::vector{-0.75 + 2.4, 0.75 - 4.8}));
  EXPECT_TRUE(close(fetch(total), std::vector{100 + 7 + 3 + 1.2 * 5}));
}

}  // namespace
}  // namespace edgestep::test
