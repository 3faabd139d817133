#include "gateway/ability.h"

#include "support/helpers.h"

namespace platen::gateway {
namespace {

TEST(Ability, CannotBeDeclaredWithoutAnEffectOrWithABrokenSchema) {
  const Declaration sound{
      .name = "test/read", .description = "Reads.", .effect = Effect::read, .rest = "GET /test"};
  EXPECT_NO_THROW(Ability{sound});
  Declaration broken = sound;
  broken.effect = Effect::unset;
  EXPECT_ANY_THROW(Ability{broken});
  broken = sound;
  broken.properties = R"({"id": {"type": "whole"}})";
  EXPECT_ANY_THROW(Ability{broken});
}

TEST(Ability, TakesAPreviewIfAndOnlyIfItWrites) {
  for (const Ability& ability : built_in_abilities()) {
    EXPECT_EQ(ability.declares("dry_run"), ability.effect != Effect::read) << ability.name;
  }
}

}  // namespace
}  // namespace platen::gateway
