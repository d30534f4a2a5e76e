#pragma once

#include "driver/run/Settings.h"

namespace kcheck::run {

/// Answers the requests of one process until it closes the socket.
void serve(int socket, const Settings &settings);

} // namespace kcheck::run
