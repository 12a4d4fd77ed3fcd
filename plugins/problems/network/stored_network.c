/* Stored models: the layers, the loss and the data's coding in JSON, with the parameters in a .npy
 * file beside it. */
#include "engine.h"
#include <talweg/kit/io.h>
#include <talweg/kit/json.h>

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

static tw_status read_parameters(const network *net, const tw_node *where, const char *path,
                                 const double **x)
{
    size_t count = 0;
    TW_TRY(tw_dataset_read_array(net->scope, path, x, &count));
    if (count != net->n)
        return tw_refuse(net->scope, where,
                         "%s holds %zu numbers, but these layers on %zu inputs have %zu parameters",
                         path, count, net->stack->shape.inputs, net->n);
    return TW_OK;
}

/* The path of the parameters of the model in the file `model`. */
static tw_status find_weights(tw_scope *scope, const tw_node *where, const char *model,
                              const char **path)
{
    json_t *json = json_load_file(model, 0, NULL);
    const char *name = tw_format(scope, "%s", basename(tw_text_of(json, "weights")));
    json_decref(json);
    TW_TRY(tw_allocated(scope));
    if (!*name)
        return tw_refuse(scope, where,
                         "%s is not a stored network; name the file under a run's `model`", model);
    return tw_node_path(scope, &(tw_node){.form = TW_SCALAR, .text = name, .file = model}, path);
}

tw_status model_read_start(const network *net, const double **x)
{
    const tw_node *where = tw_given(net->scope, "start");
    const char *path = net->start;
    if (fnmatch("*.json", path, 0) == 0)
        TW_TRY(find_weights(net->scope, where, net->start, &path));
    return read_parameters(net, where, path, x);
}

tw_status model_make_paths_absolute(tw_scope *scope, const tw_node **plugins)
{
    const tw_node *node = *plugins;
    tw_node *copy = TW_NEW(scope, tw_node, 1);
    const tw_node **items = TW_NEW(scope, const tw_node *, node->count);
    TW_TRY(tw_allocated(scope));
    *copy = *node;
    copy->items = items;
    *plugins = copy;
    for (size_t i = 0; i < node->count; i++) {
        items[i] = node->items[i];
        if (node->form == TW_LIST || items[i] == tw_node_get(node, "use"))
            TW_TRY(model_make_paths_absolute(scope, &items[i]));
    }
    if (!node->text || !(strchr(node->text, '/') || fnmatch("*.so", node->text, 0) == 0))
        return TW_OK;
    TW_TRY(tw_node_path(scope, node, &copy->text));
    char absolute[PATH_MAX];
    if (realpath(copy->text, absolute))
        copy->text = tw_format(scope, "%s", absolute);
    return tw_allocated(scope);
}

tw_status model_save(void *self, const double *x, const char *name, tw_record *model)
{
    const network *net = self;
    char *file = tw_format(net->scope, "%s.npy", name);
    TW_TRY(tw_allocated(net->scope));
    tw_record_node(model, "layers", net->layers);
    tw_record_node(model, "loss", net->loss);
    tw_dataset_save_coding(&net->train, tw_record_group(model, "coding"));
    const tw_status status = tw_record_array(model, "weights", file, x, net->n, 0);
    tw_release(net->scope, file);
    return status;
}

static tw_status write_header(tw_scope *scope, const tw_dataset *data, size_t outputs, FILE *out)
{
    for (size_t k = 0; k < (data->classes ? 1 : outputs); k++) {
        fputs(k ? "," : "", out);
        tw_csv_write_text(out, data->target_names[k]);
    }
    for (size_t k = 0; k < data->classes; k++) {
        const char *title = tw_format(scope, "P(%s)", data->class_names[k]);
        TW_TRY(tw_allocated(scope));
        fputc(',', out);
        tw_csv_write_text(out, title);
    }
    fputc('\n', out);
    return TW_OK;
}

static void write_row(const tile *t, const double *predicted, size_t r, FILE *out)
{
    const tw_dataset *data = t->data;
    const size_t outputs = t->engine->net->outputs;
    if (data->classes && !isnan(predicted[r]))
        tw_csv_write_text(out, data->class_names[tile_class(t, predicted, r)]);
    if (data->classes > outputs) {
        fputc(',', out);
        tw_csv_write_number(out, 1 - predicted[r]);
    }
    for (size_t k = 0; k < outputs; k++) {
        fputs(k || data->classes ? "," : "", out);
        tw_csv_write_number(out, predicted[k * t->rows + r]);
    }
    fputc('\n', out);
}

/* The network's training rows are those of the file `data`, without targets. */
tw_status model_predict(tw_scope *scope, const tw_node *model, const char *data, FILE *out)
{
    const tw_node *coding = tw_node_get(model, "coding"), *weights = tw_node_get(model, "weights");
    network net = {
        .scope = scope, .layers = tw_node_get(model, "layers"), .loss = tw_node_get(model, "loss")};
    if (!coding || !weights || !net.loss || !net.layers || net.layers->form != TW_LIST)
        return tw_refuse(scope, model,
                         "a stored network has `layers`, `loss`, `coding` and `weights`");
    tw_dataset_request request;
    const char *path = NULL;
    const double *x = NULL;
    void *e = NULL;
    TW_TRY(stack_open_loss(&net, &request));
    TW_TRY(tw_dataset_load_coded(scope, coding, data, &request, &net.train));
    TW_TRY(stack_open_layers(&net));
    TW_TRY(tw_node_path(scope, weights, &path));
    TW_TRY(read_parameters(&net, weights, path, &x));
    TW_TRY(engine_open(&net, 0, &e));

    TW_TRY(write_header(scope, &net.train, net.outputs, out));
    const pass p = pass_over(e, &net.train, &(tw_point){.x = (double *)x});
    for (tile t = pass_join(&p, TEAM_OF_ONE, 0); pass_next(&p, TEAM_OF_ONE, &t);) {
        tile_forward(&t, 0, 0);
        const double *predicted = tile_predict(&t);
        for (size_t r = 0; r < t.rows; r++)
            write_row(&t, predicted, r, out);
    }
    return TW_OK;
}
