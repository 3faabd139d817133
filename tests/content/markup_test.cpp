#include "content/markup.h"

#include <gmock/gmock.h>

#include <random>

#include "content/support.h"

namespace platen::content {
namespace {

TEST(Markup, OtherBytesMayMeanTheSame) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"a < b & c", "a &lt; b &amp; c"},
      {"x<y, cut&copy <b>z</b>", "x&lt;y, cut&amp;copy <b>z</b>"},
      {"It's \"é\" 😀", "It&#039;s &quot;&eacute;&quot; &#x1f600;"},
      {" one\r\ntwo\n", "one\ntwo"},
      {"<A HREF='?a=1&copy=2' id=x>y</A>", R"(<a id="x" href="?a=1&#038;copy=2">y</a>)"},
      {R"(<br><img alt="a > b"/><video controls>)", R"(<br /><img alt="a &gt; b"><video controls="">)"},
      {R"(<a target="_blank">)", R"(<a target="_blank" rel="noopener">)"},
      {R"(<a rel="nofollow">)", R"(<a rel="nofollow noopener">)"},
      {R"(<p style="color: red; margin:0  1px;">)", R"(<p style="color:red;margin:0 1px">)"},
      {R"(<p style="">)", "<p>"},
      {R"(<!-- wp:core/x {"u":"a&b", "e":{},"n":1.0,"l":{"0":"p"}} /-->)",
       R"(<!-- wp:x {"u":"a\u0026amp;b","e":[],"n":1,"l":["p"]} /-->)"},
      {"<!-- wp:x {} --><!-- /wp:x -->", "<!-- wp:x /-->"},
  };
  for (const auto& [sent, stored] : cases) {
    EXPECT_TRUE(same_markup(sent, stored)) << sent;
    EXPECT_EQ(markup_difference(sent, stored), "");
  }
}

TEST(Markup, LossesAreNamed) {
  const std::vector<std::array<std::string, 3>> cases{
      {"<p>a</p><iframe src=x></iframe><svg></svg>", "<p>a</p>", "WordPress removed <iframe>, <svg>."},
      {"<style>p{}</style><script>a()</script>", "p{}a()", "WordPress removed <style>, <script>."},
      {"<!-- wp:x /-->a", "a", "WordPress removed wp:x."},
      {"<p onclick=a()>", "<p>", "WordPress removed the onclick attribute of <p>."},
      {"<a rel=noopener>", "<a>", "WordPress removed the rel attribute of <a>."},
      {"<a>", "<a id=x>", "WordPress added the id attribute of <a>."},
      {"<p style='color:red;zoom:2'>", "<p style='color:red'>",
       "WordPress changed the style attribute of <p>."},
      {"<!-- wp:x {a:1} /-->", "<!-- wp:x /-->",
       "WordPress dropped the attributes of wp:x, which are not valid JSON."},
      {R"(<!-- wp:x {"a":"\u0026"} /-->)", R"(<!-- wp:x {"a":"u0026"} /-->)",
       R"(WordPress stored "{"a":"u0026"}" in place of "{"a":"&"}".)"},
      {R"(C:\temp)", "C:temp", R"(WordPress stored "C:temp" in place of "C:\temp".)"},
      {"<script>a&&b</script>", "<script>a&amp;&amp;b</script>",
       R"(WordPress stored "a&amp;&amp;b" in place of "a&&b".)"},
      {"text", "", R"(WordPress stored nothing in place of "text".)"},
      {repeated("é", 99) + "a", repeated("é", 99) + "b",
       fmt::format(R"(WordPress stored "…{0}b" in place of "…{0}a".)", repeated("é", 20))},
  };
  for (const auto& [sent, stored, difference] : cases) {
    EXPECT_FALSE(same_markup(sent, stored)) << sent;
    EXPECT_EQ(markup_difference(sent, stored), difference);
  }
}

TEST(Markup, EscapedTagsAreNotTags) {
  EXPECT_FALSE(same_markup("<b>a</b>", "&lt;b&gt;a&lt;/b&gt;"));
  EXPECT_FALSE(same_markup("&amp;", "&amp;amp;"));
  EXPECT_THAT(markup_difference("<b>a</b>", "&lt;b&gt;a&lt;/b&gt;"), testing::HasSubstr("removed <b>"));
}

TEST(PlainText, KeepsOnlyTheWords) {
  EXPECT_EQ(plain_text(" one\n two "), "one two");
  EXPECT_EQ(plain_text(paragraph("un<b>believ</b>able") + paragraph("a&nbsp;&amp;<br>b")),
            "unbelievable a & b");
  EXPECT_EQ(plain_text("<td>a</td><td title='>'>b</td>"), "a b");
  EXPECT_EQ(plain_text("<style>p{}</style>a<SCRIPT>if(a<b)c('<p>')</SCRIPT>b<!-- c"), "a b");
  EXPECT_EQ(plain_text("1 < 2, &lt;b&gt;, x<y"), "1 < 2, <b>, x<y");
}

TEST(Entities, AreDecodedOnceAndNothingElseChanges) {
  EXPECT_EQ(decode_entities("&amp;lt; &hellip;&#8217;&#x1F600;&#150;"), "&lt; …’😀–");
  const std::string untouched = " <b>\r\n ?a&copy=1 &notit; &nope; &#; & \xFF";
  EXPECT_EQ(decode_entities(untouched), untouched);
}

TEST(Markup, HugeAndUnfinishedInputIsRead) {
  EXPECT_EQ(plain_text(repeated("<div><b>", 100'000) + "deep"), "deep");
  std::string attributes;
  for (int index = 0; index < 100'000; ++index) attributes += fmt::format(" a{}", index);
  for (const std::string& markup :
       {repeated("<div>", 100'000), repeated("<a ", 100'000), "<p" + attributes + ">",
        repeated(R"(<a " c=")", 100'000), repeated("<!--", 100'000)}) {
    EXPECT_TRUE(same_markup("&" + markup, "&amp;" + markup));
    EXPECT_FALSE(same_markup(markup + "a", markup + "b"));
  }
  EXPECT_FALSE(same_markup("<p" + attributes + ">", "<p" + attributes + " b>"));
}

TEST(Markup, TheVerdictAndTheSentenceAgreeOnRandomInput) {
  const std::vector<std::string> pieces{"<a",
                                        "<svg ",
                                        "<wp:x>",
                                        ">",
                                        "</",
                                        "=",
                                        "\"",
                                        "'",
                                        " ",
                                        "b",
                                        "é",
                                        "\xC3",
                                        "&amp;",
                                        "&#0;",
                                        "<!--",
                                        "-->",
                                        "/",
                                        "<script>",
                                        "<!-- wp:x ",
                                        "{\"a\":1} ",
                                        "<!-- /wp:x -->",
                                        std::string(1, '\0')};
  std::mt19937 random(5);
  const auto some = [&](unsigned most) {
    std::string text;
    for (auto count = random() % most; count > 0; --count) text += pieces[random() % pieces.size()];
    return text;
  };
  for (int round = 0; round < 5'000; ++round) {
    const std::string start = some(8);
    const std::string end = some(8);
    const std::string sent = fmt::format("{}{}{}", start, some(3), end);
    const std::string stored = fmt::format("{}{}{}", start, some(3), end);
    ASSERT_EQ(same_markup(sent, stored), markup_difference(sent, stored).empty()) << sent << "\n" << stored;
  }
}

}  // namespace
}  // namespace platen::content
