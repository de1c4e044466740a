#include "core/error.hpp"

#include <cerrno>
#include <system_error>

#include "core/host_memory.hpp"
#include "core/text.hpp"

namespace dspmv {
namespace {

Error out_of_host_memory(const std::string& wanted) {
  return Blame::this_rank(fmt::format(
      "out of host memory: could not get {}, after a peak of {}; ask for more, or spread the ranks over more nodes",
      wanted, byte_size(static_cast<double>(host_peak_bytes()))));
}

}  // namespace

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const AllocationFailure& error) {
    return out_of_host_memory(byte_size(static_cast<double>(error.bytes)) + " more");
  } catch (const std::bad_alloc&) {
    return out_of_host_memory("more");
  } catch (const std::exception& error) {
    return failure("{}", error.what());
  } catch (...) {
    return failure("unknown exception");
  }
}

std::string system_message() {
  return std::generic_category().message(errno);
}

}  // namespace dspmv
