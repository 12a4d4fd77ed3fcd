/* Runs the suites whose names start with one of the arguments, or all. */
#include "support/harness.h"

#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct entry {
    const char *file;
    const TTest *test;
    int count;
} entry;

static entry entries[4096];
static size_t entry_count;
static char scratch[] = "/tmp/talweg-tests-XXXXXX";

void harness_add(const char *file, const TTest *test, int count)
{
    if (entry_count == TW_COUNT(entries))
        abort();
    entries[entry_count++] = (entry){strstr(file, "tests/") + strlen("tests/"), test, count};
}

static void enter_new_folder(void)
{
    char folder[sizeof scratch + 16];
    snprintf(folder, sizeof folder, "%s/XXXXXX", scratch);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static int remove_file(const char *path, const struct stat *about, int type, struct FTW *walk)
{
    (void)about, (void)type, (void)walk;
    return remove(path);
}

static bool is_wanted(const char *file, int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        if (strncmp(file, argv[i], strlen(argv[i])) == 0)
            return true;
    return argc == 1;
}

int main(int argc, char **argv)
{
    if (!mkdtemp(scratch))
        return 1;
    SRunner *runner = srunner_create(NULL);
    TCase *cases = NULL;
    const char *file = "";
    for (const entry *e = entries; e < entries + entry_count; e++) {
        if (!is_wanted(e->file, argc, argv))
            continue;
        if (strcmp(file, e->file) != 0) {
            Suite *suite = suite_create(file = e->file);
            cases = tcase_create("");
            tcase_set_timeout(cases, 120);
            tcase_add_checked_fixture(cases, enter_new_folder, harness_release);
            suite_add_tcase(suite, cases);
            srunner_add_suite(runner, suite);
        }
        tcase_add_loop_test(cases, e->test, 0, e->count);
    }
    srunner_run_all(runner, CK_SILENT);
    srunner_print(runner, CK_NORMAL);
    const int run = srunner_ntests_run(runner), failed = srunner_ntests_failed(runner);
    printf("%d passed, %d failed\n", run - failed, failed);
    srunner_free(runner);
    nftw(scratch, remove_file, 16, FTW_DEPTH | FTW_PHYS);
    return failed || !run;
}
