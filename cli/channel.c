#include "cli/channel.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>

bool channel_send(int channel, json_t *message)
{
    errno = 0;
    char *text = message ? json_dumps(message, JSON_COMPACT) : NULL;
    const bool sent = text && dprintf(channel, "%s\n", text) > 0;
    free(text);
    json_decref(message);
    return sent;
}

json_t *channel_receive(FILE *channel)
{
    char *line = NULL;
    size_t capacity = 0;
    errno = 0;
    json_t *message = getline(&line, &capacity, channel) > 0 ? json_loads(line, 0, NULL) : NULL;
    free(line);
    return message;
}

static tw_context *listener;
static volatile sig_atomic_t caught;

static void on_interrupt(int number)
{
    (void)number;
    caught = caught + 1;
    tw_context_interrupt(listener);
}

void interrupts_catch(tw_context *context)
{
    const struct sigaction action = {.sa_handler = on_interrupt, .sa_flags = SA_RESTART};
    listener = context;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int interrupts_caught(void)
{
    return caught;
}
