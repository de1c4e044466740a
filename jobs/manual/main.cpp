// Writes the man page, or the tables of docs/usage.md, from the jobs' own definitions. The build runs it, without MPI.

#include <fstream>
#include <iostream>
#include <iterator>

#include "core/error.hpp"
#include "jobs/manual/man_page.hpp"
#include "jobs/manual/markdown.hpp"

int main(int argc, char** argv) try {
  using namespace dspmv;
  const Command words(argv, argv + argc);
  if (words.size() != 4 || (words[1] != "man" && words[1] != "tables")) {
    throw bad_input("usage: dspmv_manual man|tables SOURCE RESULT");
  }
  std::ifstream in(words[2]);
  if (!in) throw bad_input("{} cannot be read", words[2]);
  const std::string source(std::istreambuf_iterator<char>(in), {});
  const std::string result = words[1] == "man" ? man_page(source, {}) : with_fresh_tables(source, {});
  std::ofstream out(words[3]);
  if (!(out << result << std::flush)) throw failure("{} cannot be written", words[3]);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "dspmv_manual: " << error.what() << '\n';
  return 1;
}
