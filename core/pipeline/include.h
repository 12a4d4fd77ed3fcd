/* `{include: FILE}` in a list stands for the list in that file. */
#pragma once

#include "base/node.h"

/* Parses a file's text, and reads the files that it includes. */
tw_status tree_read(tw_scope *scope, const char *path, const char *text, size_t size,
                    const tw_node **root);
