#pragma once

#include "analyzer/model/Machine.h"

namespace kcheck::model {

/// Any value that a frontend::Contract allows, if the current instruction is the result of one and
/// its conditions are proved; else null. Only the library's own arithmetic is taken on trust: the
/// size of the block, that all its threads take part, and that barriers keep all other writes away
/// from the library's storage are shown here.
Term resultByContract(Machine &machine);

} // namespace kcheck::model
