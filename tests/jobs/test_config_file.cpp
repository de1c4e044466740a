#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"

namespace dspmv::test {

TEST_CASE("A config file gives options, however it was saved", "[jobs]") {
  const Folder folder;
  const std::string text =
      "# all jobs\nprecision = f32\nk = 9\ntranspose = false\n\n[svds]\ncenter = true\n\n[eigs] # ours\nk = 3  # the "
      "lowest\n"
      "which = \"smallest\"\nsymmetrize = true\no = '" +
      folder / "my levels.h5" + "'";
  std::string from_windows = "\xEF\xBB\xBF";
  for (const char letter : text) from_windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  std::string from_old_mac = text;
  std::ranges::replace(from_old_mac, '\n', '\r');

  const Command job{"eigs", "gen:poisson5:7x6,random"};
  const Outcome typed =
      run(folder, with(job, {"--precision", "f32", "-k", "3", "--which", "smallest", "--symmetrize"}));
  for (const std::string& content : {text, from_windows, from_old_mac}) {
    const Outcome configured = run(folder, with(job, {"--config", folder.write("a.toml", content)}));
    check_values(configured, typed.report["result"]["values"], 0);
    CHECK(configured.report["precision"] == "f32");
    CHECK_THAT(configured.report["command"].dump(), has("--which=smallest"));
    CHECK_FALSE(folder.read("my levels.h5").empty());
  }

  const Outcome overruled = run(folder, with(job, {"-k2", "--config=" + folder / "a.toml", "--precision=f64"}));
  CHECK(overruled.report["result"]["values"].size() == 2);
  CHECK(overruled.report["precision"] == "f64");
}

TEST_CASE("A config file gives the options of one letter that have two dashes", "[jobs]") {
  const Folder folder;
  const std::string config = folder.write("a.toml", "x = random\nbeta = 2\ny = ones\n");
  const Outcome typed = run(folder, {"gen:poisson5:7x6", "--x", "index", "--beta", "2", "--y", "ones"});
  const Outcome configured = run(folder, {"gen:poisson5:7x6", "--x", "index", "--config", config});
  REQUIRE(configured.exit == 0);
  CHECK(configured.report["result"].at("norm") == typed.report["result"].at("norm"));
}

TEST_CASE("A config file gives complex numbers, the adjoint, and the output by either name", "[jobs]") {
  const Folder folder;
  const std::string text = "alpha = 1+2j\nbeta = -i\ny = ones\nadjoint = true\noutput = " + folder / "y.mtx";
  const Command job{"gen:uniform:7x5,per_row=2,phases", "--config", folder.write("a.toml", text)};
  const Json report = run(folder, job).report;
  CHECK(report["matrix"]["rows"] == 5);
  CHECK(report["result"]["alpha"] == Json::array({1, 2}));
  CHECK(report["result"]["beta"] == Json::array({0, -1}));
  for (const std::string option : {"-o", "--output"}) {
    CHECK(run(folder, with(job, {option, folder / (option + ".mtx")})).exit == 0);
    CHECK(folder.read(option + ".mtx") == folder.read("y.mtx"));
  }
  check_refused(run(folder, with(job, {"--transpose"})), "--transpose excludes --adjoint");
  CHECK(run(folder, with(job, {"--transpose", "--adjoint=false"})).exit == 0);
  CHECK(run(folder, with(job, {"--transpose=false"})).exit == 0);
}

TEST_CASE("A bad config file is refused by its cause", "[jobs]") {
  const Folder folder;
  const auto [text, cause] = GENERATE(table<std::string, std::string>({
      {"tolerance = 1e-9", "--tolerance=1e-9"},
      {"tol = 2", "With its config file"},
      {"--tol = 1e-9", "without its first dashes"},
      {"max_iterations = 5", "max-iterations = 500"},
      {"tol: 1e-9", "is no option here"},
      {"config = other.toml", "is no option here"},
      {"[eig]\ntol = 1e-9", "names no job"},
      {"tol = 0,001", "takes one value"},
      {"tol =", "takes one value"},
      {"tol = 0.1\nk = 2\ntol = 0.2", "takes one value, once"},
      {"o = a.h5\noutput = b.h5", "takes one value, once"},
      {"transpose = true\nadjoint = true", "--transpose excludes --adjoint"},
      {"tol = true", "--tol"},
      {"verify = false", "--verify"},
      {"symetrize = false", "--symetrize"},
      {"o = 'a#b.h5'", "begins a comment"},
      {std::string("\xFF\xFEk\0=\0", 6), "UTF-16"},
      {std::string(70'000, '#'), "at most 64 KiB"},
  }));
  check_refused(run(folder, {"eigs", "gen:poisson5:7x6", "--config", folder.write("a.toml", text)}), cause);
}

TEST_CASE("A config file must be one, and a report that it names is never stale", "[jobs]") {
  const Folder folder;
  check_refused(run(folder, {"--config", folder / "absent.toml"}), "absent.toml: No such file");
  check_refused(run(folder, {"--config", folder / "."}), "not a regular file");
  check_refused(run(folder, {"--config", "a", "--config", "b"}), "only once");

  const std::string config = folder.write("a.toml", "repeat = none\nreport = " + folder.write("r.json", "stale"));
  CHECK(run_exactly({"--config", config}).exit == 2);
  CHECK(Json::parse(folder.read("r.json"))["exit"] == 2);
}

}  // namespace dspmv::test
