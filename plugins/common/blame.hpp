// A fault in a user's file is reported where the experiment names that file.
#pragma once

#include "harness/sdk/errors.hpp"
#include "support/input_error.hpp"

namespace harness {

// Gives what `read` gives. Its InputError becomes an Invalid of this parameter.
template <class Read>
auto blaming(const char* parameter, Read read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw Invalid(parameter, error.what());
  }
}

}  // namespace harness
