#include "core/error.hpp"

#include <cerrno>
#include <new>
#include <system_error>

namespace dspmv {

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return failure("out of host memory; ask for more memory, or spread the ranks over more nodes");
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
