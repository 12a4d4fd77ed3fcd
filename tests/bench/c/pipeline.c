/* pipeline FILE: prints the seconds that a pipeline takes to read, check and code its data. It is
 * interrupted beforehand, so it makes no run. Like a peer, it has been through the data once. */
#include "now.h"

#include <stdlib.h>
#include <talweg/talweg.h>

int main(int argc, char **argv)
{
    tw_context *context = argc == 2 ? tw_context_new() : NULL;
    if (!context)
        return EXIT_FAILURE;
    bool ran = tw_run_pipeline(context, argv[1], NULL, NULL) == TW_OK;
    tw_context_interrupt(context);
    const double began = now();
    ran = ran && tw_run_pipeline(context, argv[1], NULL, NULL) == TW_OK;
    if (ran)
        printf("%.9f\n", now() - began);
    else
        fprintf(stderr, "%s\n", tw_context_error(context));
    tw_context_free(context);
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
