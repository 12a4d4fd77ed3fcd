/* Plugins in the test's own memory. */
#ifndef TESTS_MEMORY_H
#define TESTS_MEMORY_H

#include "plugin/loader.h"
#include "support/harness.h"

/* The members that TW_DESCRIPTOR sets, for a file with several descriptors. */
#define DESCRIBES(type, its_kind, state, its_name)                                                 \
    .abi_major = TW_ABI_MAJOR, .size = sizeof(type), .option_size = sizeof(tw_option),             \
    .state_size = sizeof(state), .kind = (its_kind), .name = (its_name)
#define AN_OPTIMIZER(name) DESCRIBES(tw_optimizer_plugin, TW_KIND_OPTIMIZER, double, name)

static inline void add_plugin(const void *descriptor)
{
    assert_ok(tw_context_add_plugin(context_of(test_scope()), descriptor));
}

#endif
