#include "document.h"

#include <stdio_ext.h>
#include <stdlib.h>

static void close_document(void *argument)
{
    document *d = argument;
    fclose(d->out);
    free(d->text);
}

document *document_open(tw_scope *scope)
{
    document *d = TW_NEW(scope, document, 1);
    if (!d || !(d->out = open_memstream(&d->text, &d->size)))
        return NULL;
    __fsetlocking(d->out, FSETLOCKING_BYCALLER); /* one thread writes, a character at a time */
    return tw_defer(scope, close_document, d) == TW_OK ? d : NULL;
}

tw_status document_save(document *d, tw_record *record, const char *key, const char *name)
{
    if (fflush(d->out) != 0 || ferror(d->out))
        return TW_NO_MEMORY;
    return tw_record_file(record, key, name, d->text, d->size);
}
