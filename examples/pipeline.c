/* Runs a pipeline and prints results.json. A second argument names a folder for the report. */
#include <talweg/talweg.h>

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("Usage: pipeline FILE [FOLDER]\n", stderr);
        return 2;
    }
    const char *json;
    tw_context *context = tw_context_new();
    const tw_status status = tw_run_pipeline(context, argv[1], argv[2], &json);
    if (status == TW_OK)
        puts(json);
    else
        fprintf(stderr, "%s\n", tw_context_error(context));
    tw_context_free(context);
    return status != TW_OK;
}
