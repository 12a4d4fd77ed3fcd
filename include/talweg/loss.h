/* The loss interface. */
#ifndef TALWEG_LOSS_H
#define TALWEG_LOSS_H

#include <talweg/descriptor.h>

#endif
