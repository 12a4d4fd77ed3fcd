#include "context.h"

#include <stdlib.h>
#include <time.h>

tw_context *tw_context_new(void)
{
    tw_context *context = calloc(1, sizeof *context);
    if (!context)
        return NULL;
    context->cause = context->error;
    context->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    context->scope = scope_new(context);
    if (context->scope) {
        context->folders = json_keep(context->scope, json_array());
        context->hashes = json_keep(context->scope, json_object());
    }
    if (context->locale && context->folders && context->hashes)
        return context;
    tw_context_free(context);
    return NULL;
}

void tw_context_free(tw_context *context)
{
    if (!context)
        return;
    tw_scope_close(context->scope);
    if (context->locale)
        freelocale(context->locale);
    free(context);
}

tw_status tw_context_add_path(tw_context *context, const char *folder)
{
    return json_array_append_new(context->folders, json_string_nocheck(folder)) ? TW_NO_MEMORY
                                                                                : TW_OK;
}

const char *tw_context_error(const tw_context *context)
{
    return context ? context->error : "out of memory";
}

void tw_context_interrupt(tw_context *context)
{
    atomic_store(&context->interrupted, true);
}

const char *tw_version(void)
{
    return TALWEG_VERSION;
}

json_t *journal_new(tw_scope *scope)
{
    return json_keep(scope, json_pack("{s:[], s:{}}", "notes", "inputs"));
}

json_t *journal_begin(tw_scope *scope, json_t *journal)
{
    json_t *outer = context_of(scope)->journal;
    context_of(scope)->journal = journal;
    return outer;
}

void journal_add_input(tw_scope *scope, const char *path)
{
    json_t *inputs = json_object_get(context_of(scope)->journal, "inputs");
    if (inputs)
        json_put(scope, inputs, bytes_escape(scope, path), json_true());
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
