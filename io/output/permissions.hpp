#pragma once

#include <string>

namespace dspmv {

/// Gives the file `path` the owner, group, mode and access control list of `model`. Where the system does not allow
/// that, nobody gains access in the end. Until then, its folder must keep others out.
void copy_permissions(const std::string& model, const std::string& path);

}  // namespace dspmv
