/* What a supervisor and its worker say to each other: one JSON object a message. A worker has
 * its supervisor's arguments, with --worker in place of `run`.
 *
 *   {"text", "shared"}                      first, and not answered
 *   {"check": PROBLEM}                      gives {"problem": its entry, "inputs": {path: true}}
 *   {"run": NUMBER, "folder"}               leaves the run's record in the folder
 *   {"draw": PROBLEM, "folder", "box"}      gives {"problem": its entry, with the landscape}
 *
 * An answer with "status", "error" and the offset of its "cause" ends the command. Paths and
 * messages, which may not be UTF-8, go through bytes_escape. */
#pragma once

#include "base/context.h"

/* A worker's descriptors: its end of the channel, and the memory of its trace. */
enum { WORKER_CHANNEL = 3, WORKER_TRACE = 4 };
/* The exit status of a worker that has no memory left to answer with. */
enum { WORKER_NO_MEMORY = 112 };

/* Fails only without memory: a closed channel shows when it is next read. */
tw_status channel_send(int channel, const json_t *message);
/* The scope keeps it. NULL at the channel's end, or without memory. */
json_t *channel_receive(tw_scope *scope, FILE *channel);

/* Makes SIGINT and SIGTERM interrupt the context, and counts them. */
void interrupts_catch(tw_context *context);
int interrupts_caught(void);
