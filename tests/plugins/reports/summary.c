#include "fixture.h"

TEST(each_run_is_a_row_with_the_columns_of_all)
{
    json_t *results = new_results("objective");
    with(add_run(results, "p", "gd step=0.1", 3, 0.1 + 0.2),
         "{\"method\": \"gd\", \"setting\": {\"step\": 0.1}, \"iterations\": 7, \"seconds\": 0.5,"
         " \"evaluations\": {\"value\": 8, \"gradient\": 9, \"hessian\": 0, \"hessian_vector\": 2},"
         " \"deterministic\": true, \"message\": \"Done, at last.\"}");
    with(add_run(results, "q", "=cmd()", 0, NAN), "{\"metrics\": {\"test_loss\": -2}}");
    ck_assert_str_eq(text_at(run_reports(results), "reports.summary.file"), "summary.csv");
    ck_assert_str_eq(
        read_text("summary.csv"),
        "problem,optimizer,method,seed,status,objective,gradient_norm,violation,iterations,value,"
        "gradient,hessian,hessian_vector,passes,seconds,threads,shared,deterministic,test_loss,"
        "setting.step,trace,message\n"
        "p,gd step=0.1,gd,3,converged,0.30000000000000004,,0,7,8,9,0,2,,0.5,,,true,,0.1,,"
        "\"Done, at last.\"\n"
        "q,\"'=cmd()\",\"'=cmd()\",0,crashed,,,0,,,,,,,,,,,-2,,,\n");
}
