#include "tests/support/commands.hpp"

#include <sstream>

#include "tests/support/catch.hpp"

namespace dspmv::test {
namespace {

std::string from_all_ranks(const std::ostringstream& stream) {
  const std::string mine = stream.str();
  const std::vector<char> all = world().concatenate(std::vector(mine.begin(), mine.end()));
  return {all.begin(), all.end()};
}

}  // namespace

Command with(Command command, const Command& more) {
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

Outcome run_exactly(Command command) {
  command.insert(command.begin(), "dspmv");
  std::ostringstream out;
  std::ostringstream err;
  const Status status = Program(world(), command, {out, err}).run();
  return {static_cast<int>(status), from_all_ranks(out), from_all_ranks(err), {}};
}

Outcome run(const Folder& folder, Command command) {
  command.insert(command.end(), {"--backend", std::string(name_of(context().backend)), "--transport",
                                 context().transport->name() == "nccl" ? "nccl" : "mpi", "--report",
                                 folder.write("report.json", "stale")});
  Outcome outcome = run_exactly(command);
  outcome.report = Json::parse(folder.read("report.json"));
  CHECK(outcome.report["exit"] == outcome.exit);
  return outcome;
}

void check_refused(const Outcome& outcome, const std::string& cause, int exit) {
  CHECK(outcome.exit == exit);
  CHECK_THAT(outcome.err, has(cause));
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
}

void check_close(const std::vector<double>& actual, const std::vector<double>& expected, double bound) {
  CAPTURE(actual, expected);
  CHECK(std::ranges::equal(actual, expected, [&](double a, double b) { return std::abs(a - b) <= bound; }));
}

std::vector<double> parts_of_values(const Outcome& outcome) {
  std::vector<double> parts;
  for (const Json& value : outcome.report["result"].value("values", Json::array())) {
    for (const Json& part : value) parts.push_back(part);  // a number is a list of itself
  }
  return parts;
}

void check_values(const Outcome& outcome, const std::vector<double>& expected, double bound) {
  CAPTURE(outcome.out, outcome.err);
  CHECK(outcome.exit == 0);
  CHECK(outcome.report["verification"]["status"] == "passed");
  check_close(parts_of_values(outcome), expected, bound);
}

}  // namespace dspmv::test
