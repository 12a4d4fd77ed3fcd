/* Trees laid out as the kernel's documents of cgroups describe them. */
#include "base/resources.h"
#include "support/harness.h"

TEST(version_2_takes_the_tightest_limit_on_the_way_up)
{
    write_text("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    write_text("sys/fs/cgroup/slurm/cpu.max", "800000 100000\n");
    write_text("sys/fs/cgroup/slurm/job_7/cpu.max", "125000 50000\n");
    write_text("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
    write_text("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    write_text("sys/fs/cgroup/slurm/job_7/memory.max", "4000\n");
    write_text("sys/fs/cgroup/slurm/job_7/memory.current", "3000\n");
    write_text("sys/fs/cgroup/slurm/job_7/memory.stat",
               "anon 1200\ninactive_file 1000\nactive_file 800\n");
    assert_near(cgroup_cores("."), 2.5, 0, 0);
    assert_near(cgroup_free_bytes("."), 2800, 0, 0);
}

TEST(version_1_in_a_container_that_sees_its_group_at_the_top)
{
    write_text("proc/self/cgroup",
               "5:cpuset:/\n4:cpu,cpuacct:/docker/ab\n3:memory:/docker/ab\n0::/\n");
    write_text("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "300000\n");
    write_text("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    write_text("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
    write_text("sys/fs/cgroup/memory/memory.usage_in_bytes", "2000\n");
    write_text("sys/fs/cgroup/memory/memory.stat",
               "total_inactive_file 400\ntotal_active_file 100\n");
    assert_near(cgroup_cores("."), 3, 0, 0);
    assert_near(cgroup_free_bytes("."), 3500, 0, 0);
    write_text("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    ck_assert(isinf(cgroup_cores(".")));
}

TEST(no_cgroups_give_no_limit)
{
    ck_assert(isinf(cgroup_cores(".")) && isinf(cgroup_free_bytes(".")));
}
