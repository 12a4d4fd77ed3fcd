/* stopwatch FILE COMMAND...: runs the command, and writes its seconds and peak bytes to FILE.
 *
 * A child's peak memory starts from its parent's, so the parent has to be as small as this. */
#include "now.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TROUBLE = 127, SIGNALLED = 128 };

int main(int argc, char **argv)
{
    if (argc < 3)
        return TROUBLE;
    const double began = now();
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(argv[2], argv + 2);
        perror(argv[2]);
        _exit(TROUBLE);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0)
        return TROUBLE;
    const double seconds = now() - began;
    FILE *file = fopen(argv[1], "w");
    if (!file)
        return TROUBLE;
    fprintf(file, "%.9f %ld\n", seconds, usage.ru_maxrss * 1024);
    if (fclose(file))
        return TROUBLE;
    return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
}
