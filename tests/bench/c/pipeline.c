/* pipeline FILE: prints the seconds that a pipeline takes to read, check and code its data. It is
 * interrupted beforehand, so it makes no run. As for a peer, the best of a few times counts. */
#include "now.h"

#include <math.h>
#include <stdlib.h>
#include <talweg/talweg.h>

int main(int argc, char **argv)
{
    tw_context *context = argc == 2 ? tw_context_new() : NULL;
    if (!context)
        return EXIT_FAILURE;
    bool ran = true;
    double best = INFINITY;
    for (int attempt = 0; ran && attempt < 4; attempt++) {
        tw_context_interrupt(context);
        const double began = now();
        ran = tw_run_pipeline(context, argv[1], NULL, NULL) == TW_OK;
        best = fmin(best, now() - began);
    }
    if (ran)
        printf("%.9f\n", best);
    else
        fprintf(stderr, "%s\n", tw_context_error(context));
    tw_context_free(context);
    return ran ? EXIT_SUCCESS : EXIT_FAILURE;
}
