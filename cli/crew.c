#include "cli/crew.h"

#include "base/files.h"
#include "cli/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long a worker may take over its last point after Ctrl-C. */
#define INTERRUPT_GRACE 3.0

/* Returns the worker's wait status. */
static int dismiss(hand *h)
{
    int status = 0;
    if (h->busy)
        kill(h->process, SIGKILL);
    fclose(h->channel);
    waitpid(h->process, &status, 0);
    h->process = 0;
    h->busy = false;
    return status;
}

static void crew_close(void *closing)
{
    const crew *c = closing;
    for (hand *h = c->hands; h < c->hands + c->count; h++) {
        if (h->process)
            dismiss(h);
        if (h->trace) {
            munmap(h->trace, sizeof(trace));
            close(h->memory);
        }
    }
}

/* Where the caller closed one, a worker's channel would take its number, and get our output. */
static void hold_standard_descriptors(void)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0)
            open("/dev/null", O_RDONLY);
}

tw_status crew_open(tw_scope *scope, json_t *briefing, char **environment, size_t count,
                    crew **opened)
{
    crew *c = *opened = TW_NEW(scope, crew, 1);
    hand *hands = TW_NEW(scope, hand, count);
    if (!c || !hands || !briefing || !environment)
        return TW_NO_MEMORY;
    *c = (crew){.scope = scope,
                .briefing = briefing,
                .environment = environment,
                .hands = hands,
                .count = count};
    hold_standard_descriptors();
    signal(SIGCHLD, SIG_DFL); /* were it ignored, no worker would leave a status */
    return tw_defer(scope, crew_close, c);
}

/* Above the numbers that a worker's descriptors get, so that no dup2 writes over another. */
static int lifted(int descriptor)
{
    const int higher = descriptor < 0 ? -1 : fcntl(descriptor, F_DUPFD_CLOEXEC, WORKER_TRACE + 1);
    if (descriptor >= 0)
        close(descriptor);
    return higher;
}

static bool share_trace(hand *h)
{
    h->memory = lifted(memfd_create("talweg-trace", MFD_CLOEXEC));
    if (h->memory < 0)
        return false;
    void *memory = ftruncate(h->memory, sizeof(trace)) == 0
                       ? mmap(NULL, sizeof(trace), PROT_READ | PROT_WRITE, MAP_SHARED, h->memory, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        close(h->memory);
    h->trace = memory == MAP_FAILED ? NULL : memory;
    return h->trace != NULL;
}

/* Returns an errno. What a plugin prints goes to standard error, so that --json stays whole. */
static int spawn(const crew *c, hand *h, const char *program, int channel)
{
    posix_spawn_file_actions_t actions;
    char *const argv[] = {"talweg", "--worker", NULL};
    int error = posix_spawn_file_actions_init(&actions);
    if (error)
        return error;
    error = posix_spawn_file_actions_adddup2(&actions, channel, WORKER_CHANNEL) ||
                    posix_spawn_file_actions_adddup2(&actions, h->memory, WORKER_TRACE) ||
                    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO)
                ? ENOMEM
                : posix_spawn(&h->process, program, &actions, NULL, argv, c->environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* A dead worker shows in crew_wait. */
static tw_status send_to(const hand *h, json_t *message)
{
    return !channel_send(fileno(h->channel), message) && errno == ENOMEM ? TW_NO_MEMORY : TW_OK;
}

static tw_status hire(crew *c, hand *h)
{
    int ends[2];
    if ((!h->trace && !share_trace(h)) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tw_fail(c->scope, "cannot start a worker: %s", strerror(errno));
    const int theirs = lifted(ends[1]);
    /* Under Valgrind only the link's text leads to talweg; after a rebuild, only the link does. */
    const char *link = "/proc/self/exe", *path = file_real_path(c->scope, link);
    h->trace->attached = false;
    h->channel = fdopen(ends[0], "r");
    const int error = h->channel ? spawn(c, h, path ? path : link, theirs) : ENOMEM;
    close(theirs);
    if (error) {
        h->channel ? fclose(h->channel) : close(ends[0]);
        h->process = 0;
        return tw_fail(c->scope, "cannot start a worker: %s", strerror(error));
    }
    return send_to(h, json_incref(c->briefing));
}

tw_status crew_ask(crew *c, hand *h, size_t duty, json_t *request)
{
    const tw_status status = !request ? TW_NO_MEMORY : h->process ? TW_OK : hire(c, h);
    if (status != TW_OK) {
        json_decref(request);
        return status;
    }
    h->trace->count = 0;
    h->trace->deadline = h->trace->done = 0;
    h->trace->analysing = h->hung = false;
    h->busy = true;
    h->duty = duty;
    return send_to(h, request);
}

/* Passes an interrupt on, and kills those that outstay it or their time. */
static void enforce(crew *c)
{
    const double now = clock_seconds();
    const int interrupts = interrupts_caught();
    if (interrupts && !c->interrupts)
        c->interrupted_at = now;
    for (hand *h = c->hands; h < c->hands + c->count; h++) {
        if (!h->busy)
            continue;
        const double deadline = h->trace->deadline, waited = now - c->interrupted_at;
        h->hung |= deadline > 0 && now > deadline;
        /* A signal may come twice at once, as from `timeout`; only a later one means "now". */
        const bool insisted = interrupts > c->interrupts && waited > 0.2;
        if (h->hung ||
            (interrupts && (insisted || waited > (h->trace->count ? INTERRUPT_GRACE : 0.5))))
            kill(h->process, SIGKILL);
        else if (interrupts > c->interrupts)
            kill(h->process, SIGINT);
    }
    c->interrupts = interrupts;
}

/* A loss that no plugin is to blame for is an error. */
static tw_status explain_loss(const crew *c, hand *h, reply *r)
{
    const bool hung = h->hung;
    const int status = dismiss(h);
    r->stop = c->interrupts && !hung ? TW_STOP_INTERRUPTED : TW_STOP_CRASHED;
    if (r->stop == TW_STOP_INTERRUPTED)
        snprintf(r->cause, sizeof r->cause, "It was interrupted, and killed as it did not stop.");
    else if (WIFEXITED(status) && WEXITSTATUS(status) == WORKER_STARVED)
        return TW_NO_MEMORY;
    else if (!h->trace->attached)
        return tw_fail(c->scope, "a worker ended as it started, perhaps for lack of memory");
    else if (hung)
        snprintf(r->cause, sizeof r->cause,
                 "It hung: it overran stop.seconds by more than the grace, and was killed.");
    else if (WIFSIGNALED(status))
        snprintf(r->cause, sizeof r->cause, "Its process died of signal %d (%s)%s.",
                 WTERMSIG(status), strsignal(WTERMSIG(status)),
                 WTERMSIG(status) == SIGKILL ? ", perhaps for lack of memory" : "");
    else
        snprintf(r->cause, sizeof r->cause, "A plugin ended its process, with exit status %d.",
                 WEXITSTATUS(status));
    return TW_OK;
}

static tw_status take_answer(crew *c, hand *h, reply *r)
{
    r->hand = h;
    r->answer = channel_receive(h->channel);
    if (!r->answer)
        return errno == ENOMEM ? TW_NO_MEMORY : explain_loss(c, h, r);
    h->busy = false;
    const json_t *error = json_object_get(r->answer, "error");
    if (!error)
        return TW_OK;

    const tw_status status = (tw_status)json_integer_value(json_object_get(r->answer, "status"));
    const char *place = channel_unpack(c->scope, json_object_get(r->answer, "place"));
    const char *message = channel_unpack(c->scope, error);
    if (place && message)
        tw_report(c->scope, status, *place ? &(tw_node){.file = place} : NULL, "%s", message);
    json_decref(r->answer);
    r->answer = NULL;
    return status;
}

tw_status crew_wait(crew *c, reply *r)
{
    struct pollfd *channels = TW_NEW(c->scope, struct pollfd, c->count);
    if (!channels)
        return TW_NO_MEMORY;
    *r = (reply){0};
    for (size_t i = 0; i < c->count; i++)
        channels[i] =
            (struct pollfd){c->hands[i].busy ? fileno(c->hands[i].channel) : -1, POLLIN, 0};
    poll(channels, c->count, 100);
    enforce(c);
    size_t ready = 0;
    while (ready < c->count && !channels[ready].revents)
        ready++;
    tw_release(c->scope, channels);
    return ready < c->count ? take_answer(c, &c->hands[ready], r) : TW_OK;
}
