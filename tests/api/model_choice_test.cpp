#include <gmock/gmock.h>

#include "api/model_choice.h"

namespace edgestep::test {
namespace {

TEST(ModelChoiceTest, TheKindIsFoundEvenIfItsKeyIsMisspelt) {
  const auto kind = [](const char* text, const char* setting) {
    return find_model_kind({parse_yaml(text, "test"), {parse_assignment(setting)}});
  };
  EXPECT_EQ(kind("model: {kind: watch_your_step}", "model.kind=edge_conv"), ModelKind::edge_conv);
  EXPECT_EQ(kind("model.kind: edge_conv", "model.widths=4"), ModelKind::edge_conv);
  EXPECT_EQ(kind("modle: {kind: edge_conv}", "data={tu: x}"), ModelKind::edge_conv);
  EXPECT_EQ(kind("modle: {kind: watch_your_step}", "data.edges=x"), ModelKind::watch_your_step);
}

}  // namespace
}  // namespace edgestep::test
