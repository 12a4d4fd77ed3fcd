/* The parts of report.html. */
#ifndef PAGE_H
#define PAGE_H

#include "chart.h"

enum { MOST_CURVES = 12, MOST_ROWS = 100 };

typedef struct sheet {
    FILE *out;
    tw_record *record;
    study study;
    measure measure;
    const json_t *ranking; /* its record, or NULL */
    json_t *file_names;    /* the charts' so far, as keys */
    size_t charts_left_out;
} sheet;

/* An entry that a problem's charts show. */
typedef struct pick {
    const study_entry *entry;
    size_t look;
} pick;

/* What the page says of one problem. */
typedef struct section {
    sheet *sheet;
    tw_scope *scope; /* closes with the section */
    const study_problem *problem;
    const json_t *ranking; /* this problem's part of it, with "optimizers" in the entries' order */
    const char *prefix;    /* of its charts' file names */
    double optimum;        /* that gaps are measured from; NaN to show the objective itself */
    double start_gap;      /* the largest at a start, once the curves are drawn */
    pick picks[MOST_CURVES]; /* the best first */
    size_t pick_count;
} section;

/* figure.c */
/* Whether the page is as large as it may grow. */
bool sheet_is_full(const sheet *s);
/* Puts a chart on the page and in charts/, unless it has nothing to show. */
tw_status add_figure(sheet *s, tw_scope *scope, const char *prefix, const chart *c);
/* Those of a record's "charts" whose flag "detail" equals `detail`. */
tw_status add_stored_charts(sheet *s, tw_scope *scope, const char *prefix, const json_t *record,
                            bool detail);

/* curves.c: the charts that come from traces. */
tw_status add_curves(section *s);

/* sweeps.c */
tw_status add_sweeps(section *s);

/* section.c */
tw_status add_section(sheet *page, tw_scope *scope, size_t problem);
/* What is known of an entry in the ranking, or NULL. */
const json_t *section_standing(const section *s, const study_entry *entry);
/* Whether the ranking reports on this run, and did not use it to choose a setting. */
bool section_reports(const section *s, const study_entry *entry, const json_t *run);
/* Sets the y axis for the objective, or for its distance from the optimum. */
void section_objective_axis(const section *s, chart *c);
double section_height(const section *s, double objective);

/* run_details.c */
tw_status add_run(const section *s, const json_t *run, bool featured);
void put_status(FILE *out, const json_t *run);
double evaluation_count(const json_t *run);
/* A record's "summary", with its tabbed lines as tables. */
void put_summary(FILE *out, const json_t *record);

/* tables.c */
void put_ranking(const sheet *s);
/* In its place, where one optimizer ran once on each problem. */
void put_problems(const sheet *s);
tw_status put_entries(const section *s);
/* A method's place in the study, which is also its look; or the count of methods. */
size_t method_named(const study *s, const char *name);

#endif
