#include "http/message.h"

#include "support/helpers.h"

namespace platen::http {
namespace {

const std::string form =
    "--b\r\nContent-Disposition: form-data; name=\"note\"; filename=\"file\"\r\n\r\nfirst\r\n"
    "--b\r\ncontent-disposition: form-data; name=file\r\nContent-Type: "
    "application/zip\r\n\r\n\r\n\r\nPK--b\r\n"
    "--b--\r\n";

Headers typed(const char* type) {
  return {{{"Content-Type", type}}};
}

TEST(FormField, GivesTheBytesOfTheNamedField) {
  EXPECT_EQ(form_field(typed("multipart/form-data; boundary=b"), form, "note"), "first");
  EXPECT_EQ(form_field(typed("Multipart/Form-Data; charset=utf-8; boundary=\"b\""), form, "file"),
            "\r\n\r\nPK--b");
}

TEST(FormField, GivesNothingOfAnotherBodyOrOfOneThatIsCutShort) {
  EXPECT_EQ(form_field(typed("application/zip"), form, "file"), std::nullopt);
  EXPECT_EQ(form_field(typed("multipart/form-data; boundary=b"), form, "other"), std::nullopt);
  EXPECT_EQ(form_field(typed("multipart/form-data; boundary=b"), form.substr(0, form.size() - 9), "file"),
            std::nullopt);
}

}  // namespace
}  // namespace platen::http
