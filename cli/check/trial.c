#include "cli/check/trial.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Shared with the child, so that it outlives a crash. */
typedef struct shared_state {
    finding finding;
    bool finished;
    char function[64];
    volatile double since; /* the latest trial_calling, on clock_seconds */
} shared_state;

/* Mapped once, and reset for each child. */
static shared_state *shared;

void trial_calling(const char *function)
{
    memccpy(shared->function, function, 0, sizeof shared->function - 1);
    shared->since = clock_seconds();
}

void trial_remark(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t used = strlen(shared->finding.text);
    vsnprintf(shared->finding.text + used, sizeof shared->finding.text - used, format, arguments);
    va_end(arguments);
}

static noreturn void finish(tw_status status)
{
    shared->finding.status = status;
    shared->finished = true;
    _exit(fflush(stdout) != 0);
}

void trial_abandon(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(shared->finding.text, sizeof shared->finding.text, format, arguments);
    va_end(arguments);
    finish(TW_FAILED);
}

tw_status trial_blame(tw_scope *scope, const char *function, tw_status status)
{
    if (status == TW_OK || status == TW_UNFIT)
        return status;
    explain(scope, status);
    return tw_fail(scope, "`%s` did not succeed: %s", function, tw_error(scope));
}

static noreturn void serve(tw_scope *scope, tw_status (*perform)(void *), void *argument)
{
    tw_context *context = context_of(scope);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    context->reported = false;
    const tw_status status = explain(scope, perform(argument));
    if (status != TW_OK) {
        snprintf(shared->finding.text, sizeof shared->finding.text, "%s", context->error);
        shared->finding.cause = (size_t)(context->cause - context->error);
    }
    finish(status);
}

static finding await(pid_t child, double patience)
{
    int status = 0;
    finding f = {.status = TW_FAILED};
    while (waitpid(child, &status, WNOHANG) == 0) {
        f.hung |= clock_seconds() - shared->since > patience;
        if (f.hung)
            kill(child, SIGKILL);
        usleep(1000);
    }
    if (shared->finished)
        return shared->finding;
    const int length = snprintf(f.text, sizeof f.text, "`%.63s` ", shared->function);
    char *rest = f.text + length;
    const size_t size = sizeof f.text - (size_t)length;
    if (f.hung)
        snprintf(rest, size, "hung: it had not returned after %g s (see --patience)", patience);
    else if (WIFSIGNALED(status))
        snprintf(rest, size, "crashed: %s", strsignal(WTERMSIG(status)));
    else
        snprintf(rest, size, "crashed: it ended the process with status %d", WEXITSTATUS(status));
    return f;
}

finding trial_isolate(tw_scope *scope, double patience, tw_status (*perform)(void *),
                      void *argument)
{
    finding f = {.status = TW_FAILED};
    if (!shared)
        shared =
            mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared != MAP_FAILED) {
        *shared = (shared_state){.function = "dlopen", .since = clock_seconds()};
        signal(SIGCHLD, SIG_DFL);
        fflush(stdout);
        const pid_t child = fork();
        if (child == 0)
            serve(scope, perform, argument);
        if (child > 0)
            return await(child, patience);
    }
    snprintf(f.text, sizeof f.text, "cannot start a process: %s", strerror(errno));
    return f;
}
