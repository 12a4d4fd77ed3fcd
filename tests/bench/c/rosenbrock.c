/* PROGRAM COUNT N TARGET: solves COUNT problems of N variables, each from another start. Prints the
 * seconds inside the library, and the worst value among the points that it returned. */
#include "rosenbrock.h"
#include "now.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double rosenbrock(size_t n, const double *x, double *g)
{
    double f = 0;
    for (size_t i = 0; i + 1 < n; i += 2) {
        const double along = 1 - x[i], across = x[i + 1] - x[i] * x[i];
        f += along * along + 100 * across * across;
        if (g) {
            g[i] = -2 * along - 400 * x[i] * across;
            g[i + 1] = 200 * across;
        }
    }
    return f;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;
    const size_t count = strtoul(argv[1], NULL, 10), n = strtoul(argv[2], NULL, 10);
    double *x = calloc(count * n, sizeof *x);
    if (!x)
        return EXIT_FAILURE;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < n; i++)
            x[k * n + i] = i % 2 ? 1 : -1.2 + (double)k / count;

    const double began = now();
    const bool solved = minimize_each(count, n, x, strtod(argv[3], NULL));
    const double seconds = now() - began;

    double worst = 0;
    for (size_t k = 0; k < count; k++) {
        const double f = rosenbrock(n, x + k * n, NULL);
        worst = fmax(worst, isnan(f) ? INFINITY : f);
    }
    free(x);
    printf("%.9f %.17g\n", seconds, worst);
    return solved ? EXIT_SUCCESS : EXIT_FAILURE;
}
