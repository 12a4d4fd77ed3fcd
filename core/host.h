/* The table through which plugins call the core. */
#ifndef CORE_HOST_H
#define CORE_HOST_H

#include <talweg/host.h>

extern const tw_host host;

#endif
