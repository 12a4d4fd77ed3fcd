/* The layer interface. */
#ifndef TALWEG_LAYER_H
#define TALWEG_LAYER_H

#include <talweg/descriptor.h>

#endif
