/* What the numbers and the times depend on. */
#pragma once

#include "base/context.h"

/* {cpu, cores, blas, instructions, system, version}. The context keeps it; NULL without memory. */
json_t *machine_describe(tw_scope *scope);
