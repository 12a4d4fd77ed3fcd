#include "cli/progress.h"

#include "cli/show.h"

#include <sys/ioctl.h>
#include <unistd.h>

progress progress_begin(bool quiet, size_t total)
{
    const double now = clock_seconds();
    return (progress){!quiet && isatty(STDERR_FILENO), false, now, now + 0.1, 0, total};
}

static void describe(FILE *line, const progress *p, const pool *c, const plan *pipeline)
{
    const worker *shown = NULL;
    double done = (double)p->finished;
    for (const worker *w = c->workers; w < c->workers + c->count; w++)
        if (w->busy) {
            done += w->trace->analysing ? 0 : fmin(w->trace->done, 1);
            shown = shown ? shown : w;
        }
    const double spent = clock_seconds() - p->began;
    if (p->total > 1)
        fprintf(line, "[%zu/%zu] ", p->finished + 1, p->total);
    if (done > 0)
        fprintf(line, "%s left  ", show_duration(ceil(spent * ((double)p->total / done - 1))).text);
    else
        fprintf(line, "%s so far  ", show_duration(ceil(spent)).text);
    const size_t rows = shown ? shown->trace->count : 0;
    if (shown)
        fprintf(line, "%.30s", plan_job(pipeline, shown->job_number).optimizer->label);
    if (shown && shown->trace->analysing)
        fputs("  making the analyses", line);
    else if (rows && rows <= TRACE_ROWS)
        fprintf(line, "  iteration %.0f  objective %.7g", shown->trace->rows[rows - 1].iteration,
                shown->trace->rows[rows - 1].objective);
}

void progress_draw(progress *p, const pool *c, const plan *pipeline)
{
    if (!p->wanted || clock_seconds() < p->last_drawn + 0.09)
        return;
    char text[200] = "Reading the data";
    FILE *line = pipeline ? fmemopen(text, sizeof text, "w") : NULL;
    if (line) {
        describe(line, p, c, pipeline);
        fclose(line);
    }
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    if (window.ws_col && window.ws_col < sizeof text) /* a line that wraps cannot be drawn over */
        text[window.ws_col - 1] = 0;
    text[strcspn(text, "\n")] = 0;
    fputs("\r", stderr);
    print_text(stderr, text);
    fputs("\033[K", stderr);
    p->drawn = true;
    p->last_drawn = clock_seconds();
}

void progress_end(progress *p)
{
    if (p->drawn)
        fputs("\r\033[K", stderr);
    p->wanted = p->drawn = false;
}
