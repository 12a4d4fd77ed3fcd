#include "file.h"

#include <ctype.h>
#include <fnmatch.h>

static const struct {
    const char *pattern, *reader;
} formats[] = {
    {"*.[ct]sv?(.gz)", "csv"},
    {"*.np[yz]?(.gz)", "npy"},
    {"*.@(libsvm|svm|svmlight)?(.gz)", "libsvm"},
    {"*@(.idx|idx[1-9]-ubyte)?(.gz)", "idx"},
};

const char *twd_format_of(const char *path)
{
    for (size_t k = 0; k < TW_COUNT(formats); k++)
        if (fnmatch(formats[k].pattern, path, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
            return formats[k].reader;
    return "";
}

/* `format` names a reader, or is an ending that implies one, such as tsv or npy.gz. */
static tw_status create_reader(tw_scope *scope, const tw_node *format, data_file *file)
{
    const char *name =
        format ? tw_format(scope, ".%s", format->text ? format->text : "") : file->path;
    TW_TRY(tw_allocated(scope));
    const char *reader = twd_format_of(name);
    if (*reader || !format)
        TW_TRY(tw_parse(scope, *reader ? reader : "csv", &format));
    return tw_create(scope, TW_KIND_READER, format, &file->reader);
}

tw_status twd_read_table(tw_scope *scope, const tw_node *format, const tw_reading *reading,
                         data_file *file)
{
    file->path = reading->path;
    TW_TRY(create_reader(scope, format, file));
    file->scope = file->reader.scope;
    const tw_reader_plugin *plugin = file->reader.plugin;
    tw_table *table = &file->table;
    TW_TRY(plugin->read(file->reader.state, file->scope, reading, table));
    if (!table->rows || !table->columns)
        return tw_refuse(scope, TW_IN_FILE(file->path, 0, 0), "the file has %s",
                         table->names ? "a header but no rows of data" : "no data");
    if (reading->rows && table->rows > reading->rows)
        table->rows = reading->rows;
    return TW_OK;
}

size_t twd_renumber(data_file *file, size_t first, size_t width, const size_t *map)
{
    tw_table *t = &file->table;
    double *values = t->values;
    const size_t entries = t->row_starts[t->rows];
    size_t kept = 0;
    for (size_t i = 0, k = 0; i < t->rows; i++) {
        for (; k < t->row_starts[i + 1]; k++) {
            const size_t j = t->indices[k] - first; /* wraps below `first` */
            if (j >= width || (map && map[j] == NO_COLUMN))
                continue;
            t->indices[kept] = map ? map[j] : j;
            values[kept++] = values[k];
        }
        t->row_starts[i + 1] = kept;
    }
    t->first = 0;
    t->columns = width;
    return entries - kept;
}

tw_status twd_make_dense(data_file *file)
{
    tw_table *t = &file->table;
    TW_TRY(tw_room(file->scope, 8.0 * t->rows * t->columns, file->path,
                   "only `network` keeps it sparse, and only without `categorical`"));
    double *dense = tw_doubles(file->scope, t->rows * t->columns);
    TW_TRY(tw_allocated(file->scope));
    for (size_t i = 0; i < t->rows; i++)
        for (size_t k = t->row_starts[i]; k < t->row_starts[i + 1]; k++)
            dense[i * t->columns + t->indices[k]] = ((const double *)t->values)[k];
    t->values = dense;
    t->row_starts = NULL;
    t->indices = NULL;
    return TW_OK;
}

void twd_read_dates(const data_file *file, size_t column)
{
    const tw_table *t = &file->table;
    if (!t->texts || t->element != TW_F64)
        return;
    double *values = t->values, days;
    const size_t cells = t->rows * t->columns;
    for (size_t at = column; at < cells; at += t->columns)
        if (!isnan(values[at]))
            return;
    for (size_t at = column; at < cells; at += t->columns)
        if (t->texts[at] &&
            tw_number_read_date((tw_span){t->texts[at], strlen(t->texts[at])}, &days)) {
            values[at] = days;
            t->texts[at] = NULL;
        }
}

static const char *excerpt(tw_scope *scope, const char *text)
{
    return text ? tw_text_excerpt(scope, (tw_span){text, strlen(text)}) : "";
}

tw_status twd_refuse_cell(const data_file *file, size_t row, size_t column, const char *complaint,
                          const char *advice)
{
    tw_scope *scope = file->scope;
    const tw_table *t = &file->table;
    const tw_reader_plugin *plugin = file->reader.plugin;
    tw_place place = {.line = t->lines ? t->lines[row] : 0, .column = 1};
    if (plugin && plugin->locate)
        plugin->locate(file->reader.state, scope, row, column, &place);

    const level cell = file_cell(file, row, column);
    const char *what = cell.text || !isnan(cell.number)
                           ? tw_format(scope, "`%s`", excerpt(scope, twd_level_name(scope, cell)))
                           : "the value";
    const char *which = t->names && *t->names[column]
                            ? tw_format(scope, "`%s`", excerpt(scope, t->names[column]))
                            : tw_format(scope, "%zu", column + 1);
    const char *in_row = place.line ? "" : tw_format(scope, "row %zu, ", row + 1);
    TW_TRY(tw_allocated(scope));
    advice = cell.text && place.advice && *place.advice ? place.advice : advice;
    return tw_refuse(scope, TW_IN_FILE(file->path, place.line, place.column),
                     "%s in %scolumn %s %s. %c%s.", what, in_row, which, complaint,
                     toupper((unsigned char)*advice), advice + 1);
}
