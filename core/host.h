/* The table through which plugins call the core. */
#pragma once

#include <talweg/host.h>

extern const tw_host host;
