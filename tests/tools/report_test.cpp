#include "support/program.h"

namespace ccosil::testing {

TEST_CASE("a report is small, loads nothing, and escapes names") {
  const TemporaryDirectory directory;
  std::string text = "<script>alert(1)</script>,b,class\n";
  const int classes = GENERATE(2, 45);
  for (int i = 0; i < 4000; ++i)
    text += c10::str(i % classes, ".5,", i % 7, ",</text><img src=//x ", i % classes, " a='\n");
  const auto data = directory.write("<b>.csv", text);
  run_cli_ok({"report", data, "-o", directory.path("page"), "--epochs", "2"});
  const std::string page = directory.read("page");
  CHECK(page.size() < 1'000'000);
  for (const auto* part : {"The cases", "Columns", "The matrix M", "Training", "Confusion",
                           "Suspect cases", "never saw", "&#60;script&#62;"})
    CHECK(page.find(part) != std::string::npos);
  for (const auto* part : {"<script", "<img", "<b>.csv", "href=", "url(", "\"nan", ">nan", "inf<"})
    CHECK(page.find(part) == std::string::npos);
  check_command_fails(run_cli({"report", data, "-o", data}), "also an input");
}

TEST_CASE("a report on a model says which rows it was tested on") {
  const TemporaryDirectory directory;
  const auto model = directory.path("model");
  run_cli_ok({"train", directory.write("a.csv", "size,class\n1,low\n2,low\n8,high\n9,high\n"), "-o",
              model});
  run_cli_ok({"report", model, "-o", directory.path("page")});
  CHECK(directory.read("page").find("optimistic") != std::string::npos);
  CHECK(directory.read("page").find("held-out") == std::string::npos);
  run_cli_ok({"report", model, directory.write("b.csv", "size,class\n9,high\n9,new\n1,\n"), "-o",
              directory.path("page")});
  CHECK(directory.read("page").find("<b>50.0%</b>accuracy on <bdi>b.csv") != std::string::npos);
  check_command_fails(run_cli({"report", model, "-o", directory.path("page"), "--epochs", "3"}),
                      "as it is");
}

}  // namespace ccosil::testing
