/* A scope owns memory and takes messages. Every plugin instance gets its own, which closes when
 * the instance ends, so a plugin frees nothing. Use a scope from one thread at a time, and never
 * inside a parallel region. */
#ifndef TALWEG_SCOPE_H
#define TALWEG_SCOPE_H

#include <talweg/host.h>

struct tw_scope {
    const tw_host *host;
    const tw_node *spec; /* the plugin as the user wrote it, or NULL */
};

/* A scope for temporary memory; it closes with its parent at the latest. NULL without memory. */
static inline tw_scope *tw_scope_open(tw_scope *parent)
{
    return parent->host->scope_open(parent);
}

static inline void tw_scope_close(tw_scope *scope)
{
    if (scope)
        scope->host->scope_close(scope);
}

/* Zeroed and aligned to 64 bytes; NULL only without memory, even for a count of 0. */
static inline void *tw_alloc(tw_scope *scope, size_t count, size_t size)
{
    return scope->host->resize(scope, NULL, count, size, true);
}

#define TW_NEW(scope, type, count) ((type *)tw_alloc(scope, count, sizeof(type)))

static inline double *tw_doubles(tw_scope *scope, size_t count)
{
    return TW_NEW(scope, double, count);
}

/* As realloc, for a block of this scope or NULL. Added bytes are not zeroed. */
static inline void *tw_resize(tw_scope *scope, void *block, size_t count, size_t size)
{
    return scope->host->resize(scope, block, count, size, false);
}

/* Frees a block before its scope closes. */
static inline void tw_release(tw_scope *scope, void *block)
{
    scope->host->release(scope, block);
}

/* What a scope and those inside it hold. */
static inline double tw_scope_bytes(const tw_scope *scope)
{
    return scope->host->scope_bytes(scope);
}

/* TW_NO_MEMORY if any allocation in this scope has failed: one check for a run of them. */
static inline tw_status tw_allocated(tw_scope *scope)
{
    return scope->host->allocated(scope);
}

/* Calls cleanup(argument) when the scope closes, latest first, or at once on failure. */
static inline tw_status tw_defer(tw_scope *scope, void (*cleanup)(void *), void *argument)
{
    return scope->host->defer(scope, cleanup, argument);
}

/* TW_UNFIT, with "WHAT needs 80 GB, and 20 GB are free; ADVICE", unless `bytes` fit in memory. */
static inline tw_status tw_room(tw_scope *scope, double bytes, const char *what, const char *advice)
{
    return scope->host->room(scope, bytes, what, advice);
}

/* printf into the scope's memory; NULL without memory. */
TW_PRINTF(2, 3) static inline char *tw_format(tw_scope *scope, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = scope->host->format(scope, format, arguments);
    va_end(arguments);
    return text;
}

/* Leaves the message "FILE:LINE:COLUMN: cause" and returns `status`. The place is that of
 * `where`, or with NULL that of the plugin in the pipeline. For a fault in a data file, pass a
 * node with only `file`, `line` and `column` set; a line of 0 names the file alone. */
TW_PRINTF(4, 5)
static inline tw_status tw_report(tw_scope *scope, tw_status status, const tw_node *where,
                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scope->host->fail(scope, status, where, format, arguments);
    va_end(arguments);
    return status;
}

/* The comma shows the status to static analysers, which do not follow variadic calls. */
#define TW_REPORT(status, scope, where, ...) (tw_report(scope, status, where, __VA_ARGS__), status)
#define tw_refuse(scope, where, ...) TW_REPORT(TW_BAD_INPUT, scope, where, __VA_ARGS__)
#define tw_unfit(scope, ...) TW_REPORT(TW_UNFIT, scope, NULL, __VA_ARGS__)
#define tw_fail(scope, ...) TW_REPORT(TW_FAILED, scope, NULL, __VA_ARGS__)

/* The cause in the latest message, without its place; valid until the next message. */
static inline const char *tw_error(tw_scope *scope)
{
    return scope->host->error(scope);
}

/* A sentence for the user, kept with the result: what was chosen, dropped or approximated. */
TW_PRINTF(2, 3) static inline void tw_note(tw_scope *scope, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    scope->host->note(scope, format, arguments);
    va_end(arguments);
}

/* The end of a message on a misspelt word: "; did you mean `rate`?", or else "; expected a, b or
 * c" for a few names, or else "". */
static inline const char *tw_suggest(tw_scope *scope, const char *word, const char *const *names,
                                     size_t count)
{
    return scope->host->suggest(scope, word, names, count);
}

/* "a, b and c", with "and" as the conjunction. Never NULL. */
static inline const char *tw_join(tw_scope *scope, const char *const *names, size_t count,
                                  const char *conjunction)
{
    return scope->host->join(scope, names, count, conjunction);
}

/* Monotonic seconds. */
static inline double tw_clock(tw_scope *scope)
{
    return scope->host->clock();
}

#endif
