// These run thousands of short jobs, which ranks that share a GPU would take too long over, so most are a suite apart.

#include <filesystem>
#include <sstream>

#include "jobs/runtime/stop_signals.hpp"
#include "solvers/direct/factorization.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/commands.hpp"
#include "tests/support/file_makers.hpp"

namespace dspmv::test {
namespace {

constexpr int interrupted = 75;
constexpr const char* grid = "gen:poisson5:40x30";
constexpr const char* tall = "gen:uniform:300x120,per_row=5";
constexpr const char* complex_tall = "gen:uniform:90x70,per_row=5,phases";

Command kept(const Folder& folder, const Command& command) {
  return with(command, {"--checkpoint", folder / "state.h5"});
}

Outcome interrupt(const Folder& folder, const Command& command) {
  return run(folder, with(kept(folder, command), {"--time-limit", "0"}));
}

/// Stops at every chance, and returns the run that ends otherwise.
Outcome in_pieces(const Folder& folder, const Command& command) {
  for (Count before = 0;;) {
    Outcome outcome = interrupt(folder, command);
    if (outcome.exit != interrupted) return outcome;
    const Count iterations = outcome.report["result"]["iterations"];
    CHECK(outcome.report["resumed"] == (before > 0));
    if (std::exchange(before, iterations) >= iterations) return outcome;
  }
}

Json without_time(Json result) {
  result.erase("ms");
  return result;
}

void check_same_bits(const Command& command, int exit = 0) {
  CAPTURE(command);
  const Folder folder;
  const Outcome whole = run(folder, with(command, {"-o", folder / "whole.mtx"}));
  const Outcome last = in_pieces(folder, with(command, {"-o", folder / "pieces.mtx"}));
  CHECK(whole.exit == exit);
  CHECK(last.exit == exit);
  CHECK(last.report["resumed"] == true);
  CHECK(without_time(last.report["result"]) == without_time(whole.report["result"]));
  CHECK((folder.read("pieces.mtx") == folder.read("whole.mtx")));
}

void check_left_alone(const Folder& folder, const Command& command, const std::string& cause) {
  const std::string before = folder.read("state.h5");
  const Outcome outcome = run(folder, kept(folder, command));
  check_refused(outcome, cause);
  CHECK_THAT(outcome.err, has("state.h5"));
  CHECK((folder.read("state.h5") == before));
}

/// What a solver found: the values, or the norm of the residual.
std::vector<double> answer_of(const Outcome& outcome) {
  const Json& result = outcome.report["result"];
  return result.contains("values") ? parts_of_values(outcome) : std::vector{result.value("residual_norm", -1.0)};
}

void check_resumes_to_the_answer(const Folder& folder, const Command& command, double bound) {
  CAPTURE(command);
  const Outcome resumed = run(folder, kept(folder, command));
  CHECK(resumed.exit == 0);
  CHECK(resumed.report["resumed"] == true);
  CHECK(resumed.report["verification"]["status"] == "passed");
  check_close(answer_of(resumed), answer_of(run(folder, command)), bound);
}

std::vector<Command> one_of_each() {
  return {{"eigs", grid, "-k", "5", "--which", "smallest"},
          {"eigs", "gen:rmat:7", "--method", "power", "--symmetrize", "--laplacian", "plain"},
          {"svds", tall, "-k", "2", "--center"},
          {"lsqr", tall, "random", "--damp", "0.1", "--scale-columns"}};
}

std::vector<Command> pencil_solves(const Folder& folder) {
  const std::string beam = "gen:elasticity:8x3x3";
  std::vector<Command> commands{{"eigs", beam, "--mass", beam + ",mass", "-k", "3", "--which", "smallest"},
                                {"eigs", "gen:poisson5:9x8", "--near", "1", "-k", "2", "--method", "iterative"},
                                {"eigs", "gen:uniform:140x140,per_row=5", "--general", "-k", "2"}};
  if (!has_direct_solver() || world().size() > 1) return commands;  // the bits of MUMPS vary on several ranks
  commands.push_back({"eigs", "gen:hofstadter:14x13,flux=0.125", "--near", "0", "-k", "4"});
  commands.push_back({"eigs", "gen:uniform:140x140,per_row=5", "--general", "--near", "0.1+i", "-k", "2"});
  // The preconditioned method gives way, since this matrix is indefinite.
  GlobalCsr<double> indefinite = load("gen:poisson5:12x12");
  std::ranges::replace(indefinite.values, 4.0, 3.0);
  commands.push_back({"eigs", folder.write("a.csr", binary_csr<double>(indefinite)), "--mass", "gen:poisson5:12x12",
                      "--which", "smallest"});
  return commands;
}

std::vector<Command> complex_solves() {
  return {{"eigs", "gen:hofstadter:14x13,flux=0.125", "-k", "4"},
          {"eigs", "gen:rmat:6,phases", "--method", "power", "--symmetrize", "--laplacian", "plain"},
          {"svds", complex_tall, "-k", "2", "--center", "--adjoint"},
          {"lsqr", complex_tall, "ones", "--damp", "0.1", "--scale-columns"}};
}

}  // namespace

TEST_CASE("a short solve resumes to the same bits", "[jobs]") {
  check_same_bits({"lsqr", tall, "ones", "--iterations", "12"});
}

TEST_CASE("a solve that stops at every chance ends in the same bits", "[restarts]") {
  for (const Command& command : one_of_each()) check_same_bits(command);
  for (const Command& command : complex_solves()) check_same_bits(command);
  check_same_bits({"eigs", "gen:poisson7:6x6x6", "-k", "3", "--which", "magnitude", "--precision", "f32"});
  check_same_bits({"eigs", "gen:poisson5:20x20", "-k", "3", "--basis", "9", "--partition", "graph"});
  check_same_bits({"svds", tall, "-k", "6", "--transpose"});
  check_same_bits({"lsqr", tall, "ones", "--x0", "index", "--precision", "f32"});
  check_same_bits({"eigs", "gen:uniform:90x90,per_row=5", "--method", "power"});
  check_same_bits({"eigs", grid, "-k", "5", "--which", "smallest", "--max-iterations", "150"}, 4);
  check_same_bits({"eigs", "gen:poisson5:12x11", "-k", "2", "--tol", "1e-18"}, 4);
}

TEST_CASE("each method of eigs resumes to the same bits, and only its own problem", "[restarts]") {
  const Folder folder;
  for (const Command& command : pencil_solves(folder)) check_same_bits(command);
  const Command lowest{"eigs", grid, "--which", "smallest"};
  CHECK(interrupt(folder, with(lowest, {"--method", "preconditioned"})).exit == interrupted);
  check_left_alone(folder, with(lowest, {"--mass", grid}), "--mass");
  check_left_alone(folder, with(lowest, {"--general"}), "--general");
  check_refused(run(folder, kept(folder, with(lowest, {"--method", "iterative"}))), "of the preconditioned method");
  CHECK(run(folder, kept(folder, lowest)).report["result"]["method"] == "preconditioned");

  const Folder other;
  const Command inside{"eigs", "gen:poisson5:20x15", "--near", "1"};
  CHECK(interrupt(other, inside).exit == interrupted);
  check_resumes_to_the_answer(other, with(inside, {"--partition", "graph"}), 1e-10);
}

TEST_CASE("lsqr resumes in its probe, its search and its corrections, also with a tolerance", "[restarts]") {
  const auto [damp, stops_late] = GENERATE(table<std::string, bool>({{"0.1", true}, {"0", false}}));
  const Folder folder;
  GlobalCsr<double> a = load(tall);
  for (Count k = 0; k < a.starts[2]; ++k) a.values[k] *= 1e7;
  const Command weighted{"lsqr", folder.write("a.csr", binary_csr<double>(a)), "random", "--damp", damp};
  check_same_bits(weighted);
  const std::vector<double> answer = answer_of(run(folder, weighted));
  CHECK(interrupt(folder, weighted).exit == interrupted);
  while (stops_late && interrupt(folder, weighted).exit == interrupted) {
  }
  check_close(answer_of(run(folder, with(kept(folder, weighted), {"--tol", "1e-12"}))), answer, 1e-6);
}

TEST_CASE("a checkpoint resumes on other ranks, and in another partition", "[restarts]") {
  const Command command = GENERATE(from_range(one_of_each()), from_range(complex_solves()));
  const Folder folder;
  on_root(world(), [&] {
    std::ostringstream unheard;
    const Command alone = with(with({"dspmv"}, kept(folder, command)), {"--time-limit", "0", "--backend", "cpu"});
    for (int runs = 0; runs < 2; ++runs) {
      CHECK(Program(Comm::self(), alone, {unheard, unheard}).run() == Status::interrupted);
    }
  });
  const bool is_square = command.front() == "eigs";
  check_resumes_to_the_answer(folder, with(command, {"--partition", is_square ? "graph" : "rows"}), 1e-6);
}

TEST_CASE("stored checkpoints of the methods for a pencil resume", "[restarts]") {
  const std::string beam = "gen:elasticity:6x3x3";
  const auto [method, options] = GENERATE_COPY(table<std::string, Command>(
      {{"preconditioned", {beam, "--mass", beam + ",mass", "-k", "2", "--which", "smallest"}},
       {"shift-invert", {"gen:poisson5:14x13", "-k", "2", "--near", "1"}},
       {"general", {"gen:uniform:90x90,per_row=5", "--general", "-k", "1", "--basis", "12"}}}));
  if (method == "shift-invert" && !has_direct_solver()) return;
  CAPTURE(method);
  const Folder folder;
  on_root(world(),
          [&] { std::filesystem::copy(fmt::format("checkpoints/format-2-{}.h5", method), folder / "state.h5"); });
  check_resumes_to_the_answer(folder, with({"eigs"}, options), 1e-9);
}

// The files of "format-1" lack the last fields, which those of "format-1-long" have.
TEST_CASE("stored checkpoints of every format resume, and lose no progress", "[restarts]") {
  const std::string format = GENERATE("format-1", "format-1-long", "format-2");
  const auto [solver, command] = GENERATE(
      table<std::string, Command>({{"eigs", {"eigs", "gen:poisson5:14x13", "-k", "2"}},
                                   {"svds", {"svds", "gen:uniform:90x70,per_row=5", "-k", "2"}},
                                   {"power", {"eigs", "gen:uniform:90x90,per_row=5", "--method", "power"}},
                                   {"lsqr", {"lsqr", "gen:uniform:90x70,per_row=5", "ones", "--damp", "0.1"}}}));
  if (format == "format-1-long" && (solver == "eigs" || solver == "svds")) return;  // they have only one kind
  CAPTURE(format, solver);
  const Folder folder;
  const std::string stored = fmt::format("checkpoints/{}-{}.h5", format, solver);
  on_root(world(), [&] { std::filesystem::copy(stored, folder / "state.h5"); });
  const Count unbroken = run(folder, command).report["result"]["iterations"];
  const Outcome resumed = run(folder, kept(folder, command));
  CHECK(resumed.report["checkpoint"]["resumed_at"] >= unbroken / 4);
  CHECK(resumed.report["result"]["iterations"] <= (format == "format-1" ? unbroken * 7 / 4 : unbroken + 4));
  check_resumes_to_the_answer(folder, command, 1e-7);
}

// The phases of this lattice are exact, so its digest is the same with any library of mathematical functions.
TEST_CASE("stored checkpoints of complex runs resume, and lose no progress", "[restarts]") {
  const Command command = GENERATE(Command{"eigs", "gen:hofstadter:9x8", "-k", "2", "--basis", "12"},
                                   Command{"lsqr", "gen:hofstadter:9x8", "index", "--damp", "0.1"});
  const Folder folder;
  const std::string stored = fmt::format("checkpoints/format-2-complex-{}.h5", command.front());
  on_root(world(), [&] { std::filesystem::copy(stored, folder / "state.h5"); });
  const Count unbroken = run(folder, command).report["result"]["iterations"];
  const Outcome resumed = run(folder, kept(folder, command));
  CHECK(resumed.report["checkpoint"]["resumed_at"] >= unbroken / 4);
  CHECK(resumed.report["result"]["iterations"] <= unbroken * 9 / 8);
  check_resumes_to_the_answer(folder, command, 1e-7);
}

TEST_CASE("status 4 leaves a checkpoint, from which a higher limit goes on", "[restarts]") {
  const Command command = GENERATE(from_range(one_of_each()));
  const Folder folder;
  for (const char* limit : {"1", "10", "10", "5"}) {
    CHECK(run(folder, with(kept(folder, command), {"--max-iterations", limit})).exit == 4);
  }
  check_resumes_to_the_answer(folder, command, 1e-6);
}

TEST_CASE("lsqr goes on from its limit as if there had been none", "[restarts]") {
  const Folder folder;
  const Command command{"lsqr", grid, "random", "--iterations"};
  CHECK(run(folder, with(command, {"50", "-o", folder / "whole.mtx"})).exit == 0);
  CHECK(run(folder, kept(folder, with(command, {"21"}))).exit == 0);
  check_left_alone(folder, with(command, {"20"}), "past --iterations");
  CHECK(run(folder, kept(folder, with(command, {"50", "-o", folder / "pieces.mtx"}))).report["resumed"] == true);
  CHECK((folder.read("pieces.mtx") == folder.read("whole.mtx")));
}

TEST_CASE("a limit that left no time for a filter does not slow the run that resumes", "[restarts]") {
  const Folder folder;
  const Command command{"eigs", "gen:poisson5:90x80", "-k", "2", "--which", "smallest"};
  CHECK(run(folder, with(kept(folder, command), {"--max-iterations", "40"})).exit == 4);
  CHECK_THAT(run(folder, kept(folder, command)).report["result"].value("method", ""), has("Chebyshev"));
}

TEST_CASE("a new tolerance holds, wherever the old one had got to", "[restarts]") {
  const Command command = GENERATE(from_range(one_of_each()));
  const auto [before, after] = GENERATE(std::pair("1e-4", "1e-11"), std::pair("1e-11", "1e-5"));
  const Folder folder;
  for (bool has_ended = false; !has_ended;) {
    for (int runs = 0; runs < 7 && !has_ended; ++runs) {
      has_ended = interrupt(folder, with(command, {"--tol", before})).exit != interrupted;
    }
    check_resumes_to_the_answer(folder, with(command, {"--tol", after}), 1e4 * std::stod(after));
  }
}

TEST_CASE("a tolerance that was out of reach can be raised", "[restarts]") {
  const Folder folder;
  const Command command{"eigs", "gen:poisson5:12x11", "-k", "2", "--tol"};
  CHECK_THAT(run(folder, kept(folder, with(command, {"1e-18"}))).err, has("rounding"));
  check_resumes_to_the_answer(folder, with(command, {"1e-9"}), 1e-8);
}

TEST_CASE("a checkpoint is judged by its content, and another problem's is left alone", "[restarts]") {
  const Folder folder;
  GlobalCsr<double> a = load(grid);
  CHECK(interrupt(folder, {"eigs", grid}).exit == interrupted);
  CHECK(interrupt(folder, {"eigs", folder.write("same.mtx", as_text(a)), "-k", "6"}).report["resumed"] == true);
  a.values.back() = std::nextafter(a.values.back(), 0);
  check_left_alone(folder, {"eigs", folder.write("same.mtx", as_text(a))}, "its matrix is 1200 x 1200");
  check_left_alone(folder, {"svds", grid}, "its job is eigs, and this run's is svds");
  for (const Command& other : {Command{"-k", "5"},
                               {"--which", "smallest"},
                               {"--precision", "f32"},
                               {"--basis", "40"},
                               {"--laplacian", "plain", "--which", "largest"},
                               {"--method", "power"}}) {
    check_left_alone(folder, with({"eigs", grid}, other), "its " + other.front());
  }

  const Folder of_lsqr;
  CHECK(interrupt(of_lsqr, {"lsqr", grid, "ones"}).exit == interrupted);
  check_left_alone(of_lsqr, {"lsqr", grid, "index"}, "its b is");
  for (const Command& other : {Command{"--damp", "1"}, {"--x0", "ones"}, {"--scale-columns"}}) {
    check_left_alone(of_lsqr, with({"lsqr", grid, "ones"}, other), "its " + other.front());
  }
}

TEST_CASE("a checkpoint of another field or orientation is left alone", "[restarts]") {
  const Folder folder;
  CHECK(interrupt(folder, {"lsqr", complex_tall, "ones", "--adjoint"}).exit == interrupted);
  check_left_alone(folder, {"lsqr", complex_tall, "ones", "--transpose"},
                   "its orientation is --adjoint, and this run's is --transpose");
  check_left_alone(folder, {"lsqr", tall, "ones", "--adjoint"}, "its field is complex, and this run's is real");
  const std::string same = folder.write("same.mtx", as_text(adjoint(load<C128>(complex_tall))));
  CHECK(interrupt(folder, {"lsqr", same, "ones"}).report["resumed"] == true);

  // A file that does not name its field is real.
  on_root(world(), [&] {
    std::filesystem::copy("checkpoints/format-2-lsqr.h5", folder / "state.h5",
                          std::filesystem::copy_options::overwrite_existing);
  });
  check_left_alone(folder, {"lsqr", complex_tall, "ones", "--damp", "0.1"},
                   "its field is real, and this run's is complex");
}

TEST_CASE("a real matrix resumes with a complex b, but not with its conjugate", "[restarts]") {
  const Folder folder;
  const GlobalCsr<C128> b = load<C128>("gen:uniform:300x1,per_row=1,phases");
  const Command command{"lsqr", tall, folder.write("b.mtx", as_text(b))};
  check_same_bits(command);
  CHECK(interrupt(folder, command).exit == interrupted);
  folder.write("b.mtx", as_text(adjoint(transposed(b))));
  check_left_alone(folder, command, "its b is");
}

TEST_CASE("damage to a checkpoint is refused, or changes nothing", "[restarts]") {
  const Folder folder;
  const Command command{"lsqr", "gen:poisson5:9x8", "ones", "--iterations", "12"};
  const Json whole = without_time(run(folder, command).report["result"]);
  CHECK(interrupt(folder, command).exit == interrupted);
  const std::string sound = folder.read("state.h5");

  int refusals = 0;
  for (std::size_t at = 0; at < sound.size(); at += 53) {
    std::string damaged = sound;
    damaged[at] = static_cast<char>(~damaged[at]);
    folder.write("state.h5", damaged);
    const Outcome outcome = run(folder, kept(folder, command));
    CAPTURE(at, outcome.err);
    CHECK((outcome.exit == 2 ? folder.read("state.h5") == damaged : without_time(outcome.report["result"]) == whole));
    refusals += outcome.exit == 2 ? 1 : 0;
  }
  CHECK(refusals > 60);
  for (const std::size_t size : {std::size_t{0}, std::size_t{9}, sound.size() / 2, sound.size() - 1}) {
    folder.write("state.h5", sound.substr(0, size));
    check_left_alone(folder, command, "left as it is");
  }
  CHECK(run(folder, {"gen:poisson5:3x3", "-o", folder / "state.h5"}).exit == 0);
  check_left_alone(folder, command, "no checkpoint");
}

TEST_CASE("a checkpoint holds only the vectors that are in use", "[restarts]") {
  const Folder folder;
  CHECK(run(folder, kept(folder, {"eigs", grid, "--basis", "500", "--max-iterations", "3"})).exit == 4);
  CHECK(folder.read("state.h5").size() < 5 * sizeof(double) * 1200);
}

TEST_CASE("an early signal to any one rank stops them all, whatever a library does meanwhile", "[restarts]") {
  const Folder folder;
  hold_stop_signal(SIGUSR1);
  CHECK(std::signal(SIGUSR1, [](int) {}) != SIG_ERR);
  if (world().rank() == world().size() - 1) CHECK(std::raise(SIGUSR1) == 0);
  const Outcome outcome = run(folder, kept(folder, {"lsqr", grid, "ones", "-o", folder / "x.h5"}));
  check_refused(outcome, "stopped by the signal USR1 after 8 iterations", interrupted);
  CHECK(folder.names() == std::vector<std::string>{"report.json", "state.h5"});
}

TEST_CASE("checkpoint options that make no sense are refused", "[host]") {
  const Folder folder;
  const std::string a = folder.write("a.mtx", as_text(load("gen:poisson5:3x3")));
  const std::string state = folder / "state.h5";
  const auto refuses = [&](const Command& more, const std::string& cause) {
    check_refused(run(folder, with({"eigs", a}, more)), cause);
  };
  refuses({"--time-limit", "5"}, "requires --checkpoint");
  refuses({"--checkpoint-every", "5"}, "requires --checkpoint");
  refuses({"--checkpoint", state, "--time-limit", "1:00:00"}, "a number of seconds");
  refuses({"--checkpoint", state, "--checkpoint-every", "-1"}, "a number of seconds");
  refuses({"--checkpoint", state, "--all"}, "no effect");
  refuses({"--checkpoint", state, "--repeat", "2"}, "--repeat");
  refuses({"--checkpoint", a}, "would overwrite");
  refuses({"--checkpoint", state, "-o", folder / "./state.h5"}, "would overwrite");
  refuses({"--checkpoint", folder / "absent/state.h5"}, "cannot write");
  check_refused(run_exactly({"eigs", a, "--checkpoint", state + ".json", "--report", state + ".json"}),
                "would overwrite");
  refuses({"--stall-timeout", "0.1"}, "at least 1 second");
}

}  // namespace dspmv::test
