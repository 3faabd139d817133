#include "content/edits.h"

#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "content/outline.h"
#include "content/support.h"

namespace platen::content {
namespace {

using testing::HasSubstr;

std::string edit(std::string_view content, std::string_view edits) {
  return apply_edits(content, parse_json(fmt::format("[{}]", edits)).as_array());
}

Error refusal(std::string_view content, std::string_view edits) {
  return error_from([&] { edit(content, edits); });
}

class Edits : public testing::Test {
 protected:
  const std::string a = paragraph("one");
  const std::string b = paragraph("two");
  const std::string c = paragraph("three");
  const std::string rule = "<!-- wp:separator /-->";

  std::string insert_rule(std::string_view content, std::string_view place) const {
    return edit(content, fmt::format(R"({{"op":"insert","markup":"{}",{}}})", rule, place));
  }
};

TEST_F(Edits, FindAndReplaceLeavesOtherBytesAlone) {
  const std::string odd = "<!--  wp:core/x   {\"u\": \"\\u0026\", \"e\":{}}\r\n/-->\r\n";
  EXPECT_EQ(edit(odd + a, R"({"find":"one","replace":"$1 \\ é"})"), odd + paragraph("$1 \\ é"));
  EXPECT_EQ(edit(a, R"({"find":"ne","replace":""})"), paragraph("o"));
  EXPECT_EQ(edit(page(a, a), R"({"find":"one","replace":"two","path":1})"), page(a, b));
}

TEST_F(Edits, DoNotSeeEachOthersResults) {
  EXPECT_EQ(edit(page(a, b), R"({"find":"one","replace":"two"},{"find":"two","replace":"one"})"), page(b, a));
  EXPECT_EQ(edit(page(a, b, c), R"({"op":"delete","path":"0"},{"op":"replace","path":"1","markup":"x"})"),
            page("x", c));
}

TEST_F(Edits, RepeatedMatchesAreShown) {
  const Error error = refusal(page(a, group(a)), R"({"find":"one","replace":"x"})");
  EXPECT_EQ(error.status(), 409);
  EXPECT_STREQ(error.what(), "edits[0]: The text to find occurs 2 times.");
  EXPECT_EQ(at(at(error.details(), "matches").at(1), "path"), "1.0");
  EXPECT_EQ(refusal("aaa", R"({"find":"aa","replace":"x"})").status(), 409);
}

TEST_F(Edits, NearMatchesAreShownInTheContentsOwnBytes) {
  const std::map<std::string, std::string> cases{
      {"CAFÉ open", "Café open"},
      {"two words", "two\n&nbsp;words"},
      {"it's \"so\" - yes...", "it’s &#8220;so” – yes…"},
      {"fish & chips", "fish &amp; chips"},
      {"a=1&b=2", "a=1\\u0026b=2"},
      {"very bold move", "very <strong>bold</strong> move"},
      {"<a href='/x'>", "<a href=\"/x\">"},
      {"We open at nine on Mondays", "We open at nine on Fridays"},
  };
  for (const auto& [wanted, present] : cases) {
    const Array edits{Object{{"find", wanted}, {"replace", "x"}}};
    const Error error = error_from([&] { apply_edits(page(a, paragraph(present)), edits); });
    const Array& matches = items_of(at(error.details(), "matches"));
    EXPECT_EQ(error.status(), 409);
    ASSERT_EQ(matches.size(), 1) << wanted;
    EXPECT_EQ(at(matches[0], "path"), "1");
    EXPECT_THAT(text_of(at(matches[0], "text")), HasSubstr(present));
  }
  EXPECT_EQ(dump(refusal(a, R"({"find":"absent","replace":""})").details()), R"({"matches":[]})");
}

TEST_F(Edits, InsertBesideAndInsideBlocks) {
  EXPECT_EQ(insert_rule(page(a, b), R"("path":"0")"), page(a, rule, b));
  EXPECT_EQ(insert_rule(page(a, b), R"("path":"0","position":"before")"), page(rule, a, b));
  EXPECT_EQ(insert_rule(a, R"("position":"start")"), page(rule, a));
  EXPECT_EQ(insert_rule(a, R"("path":null)"), page(a, rule));
  EXPECT_EQ(insert_rule(group(a), R"("path":"0","position":"start")"), group(page(rule, a)));
  EXPECT_EQ(insert_rule(group(a), R"("path":"0","position":"end")"), group(page(a, rule)));
  EXPECT_EQ(edit("", R"({"op":"insert","markup":"x"},{"op":"insert","markup":"y"})"), page("x", "y"));
}

TEST_F(Edits, AFirstChildGoesInsideTheWrapper) {
  for (const char* shape :
       {"<!-- wp:group --><div>@</div><!-- /wp:group -->", "<!-- wp:navigation -->@<!-- /wp:navigation -->",
        "<!-- wp:cover --><div><span></span><div class=\"in\">\n@</div></div><!-- /wp:cover -->",
        "<!-- wp:list-item --><li>Text@</li><!-- /wp:list-item -->"}) {
    EXPECT_EQ(insert_rule(replace_all(shape, "@", ""), R"("path":"0","position":"end")"),
              replace_all(shape, "@", rule));
  }
  const std::string spacer = R"(<!-- wp:spacer --><div aria-hidden="true"></div><!-- /wp:spacer -->)";
  for (const std::string& leaf : {a, rule, spacer, std::string("text")}) {
    EXPECT_THAT(error_from([&] { insert_rule(leaf, R"("path":"0","position":"end")"); }).what(),
                HasSubstr("no place for blocks"));
  }
}

TEST_F(Edits, DeleteTakesOneBlankLineAlong) {
  EXPECT_EQ(edit(page(a, b, c), R"({"op":"delete","path":"1"})"), page(a, c));
  EXPECT_EQ(edit(page(a, b, c), R"({"op":"delete","path":"1"},{"op":"delete","path":"2"})"), a);
  EXPECT_EQ(edit(group(page(a, b)), R"({"op":"delete","path":"0.0"})"), group(b));
  EXPECT_EQ(edit("left" + a + " right", R"({"op":"delete","path":"1"})"), "left right");
}

TEST_F(Edits, Move) {
  EXPECT_EQ(edit(page(a, b, c), R"({"op":"move","path":"0","to":"2"})"), page(b, c, a));
  EXPECT_EQ(edit(page(a, b, c), R"({"op":"move","path":"2","position":"start"})"), page(c, a, b));
  EXPECT_EQ(edit(page(a, group(b)), R"({"op":"move","path":"0","to":"1","position":"end"})"),
            group(page(b, a)));
  EXPECT_EQ(edit(page(a, b), R"({"op":"move","path":"1","position":"end"})"), page(a, b));
  EXPECT_THAT(refusal(group(a), R"({"op":"move","path":"0","to":"0.0"})").what(), HasSubstr("into itself"));
}

TEST_F(Edits, AttributesAreMergedAndEscaped) {
  const auto set = [](std::string_view content, std::string_view attributes) {
    return edit(content, fmt::format(R"({{"op":"set_attributes","path":"0","attributes":{}}})", attributes));
  };
  EXPECT_EQ(set(R"(<!-- wp:x {"a":1,"s":{"p":1.5,"q":2},"z":3} /-->)", R"({"a":null,"s":{"q":[]}})"),
            R"(<!-- wp:x {"s":{"p":1.5,"q":[]},"z":3} /-->)");
  EXPECT_EQ(set(R"(<!-- wp:x {"a":1} -->y<!-- /wp:x -->)", R"({"a":null})"), "<!-- wp:x -->y<!-- /wp:x -->");
  EXPECT_EQ(set("<!-- wp:x /-->", R"({"t":"<é/&\"-->\\"})"),
            R"(<!-- wp:x {"t":"\u003cé/\u0026\u0022\u002d\u002d\u003e\u005c"} /-->)");
  EXPECT_THAT(error_from([&] { set("text", R"({"a":1})"); }).what(), HasSubstr("Freeform"));
  EXPECT_THAT(error_from([&] { set("<!-- wp:x {a} /-->", R"({"a":1})"); }).what(),
              HasSubstr("not valid JSON"));
}

TEST_F(Edits, OverlapsAreRefused) {
  for (const char* second : {R"({"find":"one","replace":"x"})", R"({"op":"delete","path":"0"})",
                             R"({"op":"insert","path":"0.0","markup":"x"})"}) {
    const Error error = refusal(group(a), fmt::format(R"({{"op":"delete","path":"0"}},{})", second));
    EXPECT_EQ(error.status(), 400);
    EXPECT_THAT(error.what(), HasSubstr("edits[0] and edits[1]"));
  }
}

TEST_F(Edits, BrokenMarkupIsRefused) {
  for (const auto& [markup, cause] :
       std::map<std::string, std::string>{{"<!-- wp:group --><div>", "<!-- wp:group --> is never closed"},
                                          {"<!-- /wp:group -->", "closes a block that is not open"},
                                          {"<!-- wp:group --><!-- /wp:quote -->", "is closed by /wp:quote"},
                                          {"<!-- wp:image {id:1} /-->", "not valid JSON"},
                                          {"<!--wp:image /-->", "not a well-formed block comment"}}) {
    const Array edits{Object{{"op", "insert"}, {"markup", markup}}};
    const Error error = error_from([&] { apply_edits(a, edits); });
    EXPECT_EQ(error.status(), 400);
    EXPECT_THAT(error.what(), HasSubstr(cause));
    EXPECT_FALSE(error.hint().empty());
  }
}

TEST_F(Edits, TheEditThatBreaksTheStructureIsNamed) {
  const Error error = refusal(page(a, b, c), R"({"find":"one","replace":"1"},
      {"find":"two</p><!-- /wp:paragraph -->","replace":"2</p>"}, {"find":"three","replace":"3"})");
  EXPECT_EQ(error.status(), 400);
  EXPECT_THAT(error.what(), HasSubstr("edits[1]: This would break the blocks"));
}

TEST_F(Edits, TwoMayOpenAndCloseOneBlock) {
  EXPECT_EQ(edit("[" + a + "]", R"({"find":"[","replace":"<!-- wp:group --><div>"},
                                   {"find":"]","replace":"</div><!-- /wp:group -->"})"),
            group(a));
}

TEST_F(Edits, BrokenContentMayBeMendedButNotMadeWorse) {
  const std::string broken = a + "<!-- /wp:group -->";
  EXPECT_EQ(edit(broken, R"({"find":"one","replace":"two"})"), b + "<!-- /wp:group -->");
  EXPECT_EQ(edit(broken, R"({"find":"<!-- /wp:group -->","replace":""})"), a);
  EXPECT_EQ(refusal(broken, R"({"find":"one","replace":"<!-- wp:x {a} /-->"})").status(), 400);
}

TEST_F(Edits, MalformedOnesSayWhatIsWrong) {
  for (const auto& [edits, cause] : std::map<std::string, std::string>{
           {"", "There are 0 edits"},
           {"7", "not an object"},
           {R"({"find":"one"})", R"("replace" is missing)"},
           {R"({"find":"","replace":"x"})", R"("find" is missing or empty)"},
           {R"({"find":"one","replace":1})", R"("replace" is not a string)"},
           {R"({"op":"swap"})", "not an op"},
           {R"({"op":"delete"})", R"("path" is missing)"},
           {R"({"op":"delete","path":0.1})", R"("path" is not a string)"},
           {R"({"op":"delete","path":"0","find":"one"})", R"("find" does not belong)"},
           {R"({"op":"replace","path":"0","markup":" "})", "markup is blank"},
           {R"({"op":"insert","markup":"x","position":"after"})", "needs a block"},
           {R"({"op":"insert","markup":"x","position":"top"})", "not a position"},
           {R"({"op":"move","path":"0"})", "no destination"},
           {R"({"op":"set_attributes","path":"0","attributes":[1]})", "not an object"}}) {
    const Error error = refusal(a, edits);
    EXPECT_EQ(error.status(), 400) << edits;
    EXPECT_THAT(error.what(), HasSubstr(cause));
  }
  EXPECT_EQ(refusal(a, R"({"op":"delete","path":"1"})").status(), 404);
}

TEST_F(Edits, UnusedKeysMayBeEmpty) {
  EXPECT_EQ(edit(a, R"({"op":"replace","find":"one","replace":"two","markup":"","to":null})"), b);
}

TEST_F(Edits, TheSchemaGivesEachPropertyOneType) {
  const Json schema = parse_json(edits_schema());
  const Object& properties = members_of(at(schema, "items", "properties"));
  EXPECT_EQ(properties.size(), 8);
  for (const auto& [name, property] : properties) EXPECT_TRUE(at(property, "type").is_string()) << name;
}

TEST_F(Edits, RandomOnesMatchTheSameChangesToAList) {
  std::mt19937 random(3);
  for (int round = 0; round < 300; ++round) {
    Strings before;
    Strings expected;
    Strings moved;
    Array edits;
    for (unsigned index = 0, count = 1 + (random() % 8); index < count; ++index) {
      const std::string path = std::to_string(index);
      const std::string block = random() % 2 == 0 ? paragraph(path) : group(paragraph(path));
      const std::string fresh = paragraph("new " + path);
      before.push_back(block);
      switch (random() % 5) {
        case 0:
          edits.emplace_back(Object{{"op", "delete"}, {"path", path}});
          break;
        case 1:
          edits.emplace_back(Object{{"op", "replace"}, {"path", path}, {"markup", fresh}});
          expected.push_back(fresh);
          break;
        case 2:
          edits.emplace_back(Object{{"op", "move"}, {"path", path}, {"position", "end"}});
          moved.push_back(block);
          break;
        default:
          edits.emplace_back(
              Object{{"op", "insert"}, {"path", path}, {"position", "before"}, {"markup", fresh}});
          expected.insert(expected.end(), {fresh, block});
      }
    }
    expected.insert(expected.end(), moved.begin(), moved.end());
    const std::string result = apply_edits(join(before, "\n\n"), edits);
    Strings found;
    for (const Json rows = outline(result); const Json& row : items_of(rows)) {
      const std::string path = text_of(at(row, "path"));
      if (!contains(path, ".")) found.push_back(block_markup(result, path));
    }
    ASSERT_EQ(found, expected) << dump(edits);
  }
}

}  // namespace
}  // namespace platen::content
