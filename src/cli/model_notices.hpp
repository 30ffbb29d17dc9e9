#pragma once

#include "learned/model_store.hpp"

namespace anyrig {

// Shows licences and downloads on standard error.
ModelNotices terminal_notices();

}  // namespace anyrig
