#include "base/context.h"

json_t *provenance_new(tw_scope *scope)
{
    return tw_json_keep(scope, json_pack("{s:[], s:{}}", "notes", "inputs"));
}

json_t *provenance_begin(tw_scope *scope, json_t *provenance)
{
    json_t *outer = context_of(scope)->provenance;
    context_of(scope)->provenance = provenance;
    return outer;
}

void provenance_add_input(tw_scope *scope, const char *path)
{
    json_t *inputs = json_object_get(context_of(scope)->provenance, "inputs");
    if (inputs)
        json_put(scope, inputs, bytes_escape(scope, path), json_true());
}
