/* The reader interface. */
#ifndef TALWEG_READER_H
#define TALWEG_READER_H

#include <talweg/descriptor.h>

#endif
