// SPDX-License-Identifier: GPL-2.0
/* memory.min and memory.low hold in nested cgroups, whoever reclaims. */
#include <mntent.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "kselftest_harness.h"
#include "lru_gen_lib.h"

#define SIZE	MIB(4)
#define LIMIT	MIB(48)

static int remount_cgroups(const char *root, const char *options)
{
	struct statvfs fs;

	if (statvfs(root, &fs))
		return -1;
	/* These three have the same values as their MS_ namesakes. */
	fs.f_flag &= ST_NOSUID | ST_NODEV | ST_NOEXEC;
	return mount(NULL, root, NULL, MS_REMOUNT | fs.f_flag, options);
}

/* A remount clears every feature that it does not name. */
static void set_recursiveprot(bool on)
{
	char *features = read_file_text("/sys/kernel/cgroup/features"), *feature;
	char *before = "rw", *after = on ? "rw,memory_recursiveprot" : "rw";
	FILE *mounts = setmntent("/proc/self/mounts", "r");
	struct mntent *mnt;

	while ((mnt = getmntent(mounts)) && strcmp(mnt->mnt_type, "cgroup2"))
		;
	while ((feature = strsep(&features, "\n")) && *feature) {
		if (!hasmntopt(mnt, feature))
			continue;
		before = format("%s,%s", before, feature);
		if (strcmp(feature, "memory_recursiveprot"))
			after = format("%s,%s", after, feature);
	}
	endmntent(mounts);

	on_teardown(remount_cgroups, cgroup_root, before);
	if (remount_cgroups(cgroup_root, after))
		die("remounting %s with %s: %m", cgroup_root, after);
}

/* Each presses on the siblings of @cgroup, and says in which counter that shows. */

static const char *press_by_kswapd(const char *cgroup)
{
	cgroup_enter(cgroup);
	stream(3 * machine_bytes() / 2);
	return "pgsteal_kswapd";
}

/* A real-time reader on each CPU leaves kswapd none. */
static const char *press_directly(const char *cgroup)
{
	struct sched_param realtime = { .sched_priority = 1 };
	cpu_set_t cpus, one;
	int status;

	cgroup_enter(cgroup);
	sched_getaffinity(0, sizeof(cpus), &cpus);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (!CPU_ISSET(cpu, &cpus) || fork())
			continue;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (sched_setaffinity(0, sizeof(one), &one) ||
		    sched_setscheduler(0, SCHED_FIFO, &realtime))
			die("becoming a real-time task on CPU %d: %m", cpu);
		/* The file stays until all have read theirs, or the pressure would end. */
		region_used(MEMORY_READ, 3 * machine_bytes() / 2 / CPU_COUNT(&cpus), 1);
		raise(SIGSTOP);
	}
	for (int i = 0; i < CPU_COUNT(&cpus); i++) {
		if (waitpid(0, &status, WUNTRACED) < 0 || !WIFSTOPPED(status))
			die("a reader failed");
	}
	return "pgsteal_direct";
}

static const char *press_proactively(const char *cgroup)
{
	cgroup_enter(cgroup);
	/* Asking for no more than was just read leaves unprotected memory at all times. */
	for (int i = 0; i < 6; i++) {
		region_used(MEMORY_READ, 4 * SIZE, 1);
		cgroup_reclaim(cgroup_root, 3 * SIZE, "swappiness=0");
	}
	return "pgsteal_proactive";
}

static const char *press_at_limit(const char *cgroup)
{
	cgroup_enter(cgroup);
	stream(4 * LIMIT);
	return "pgsteal_direct";
}

FIXTURE_VARIANT(nested) {
	const char *(*press)(const char *cgroup);
	bool recursiveprot;
};

FIXTURE(nested) { char *cgroup; };

FIXTURE_SETUP(nested)
{
	SANDBOX_SETUP(NEED_DISK | (variant->press == press_at_limit ? 0 : NEED_MACHINE));
}

FIXTURE_TEARDOWN_PARENT(nested) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(nested, kswapd) { press_by_kswapd, false };
FIXTURE_VARIANT_ADD(nested, kswapd_recursiveprot) { press_by_kswapd, true };
FIXTURE_VARIANT_ADD(nested, direct) { press_directly, false };
FIXTURE_VARIANT_ADD(nested, direct_recursiveprot) { press_directly, true };
FIXTURE_VARIANT_ADD(nested, proactive) { press_proactively, false };
FIXTURE_VARIANT_ADD(nested, proactive_recursiveprot) { press_proactively, true };
FIXTURE_VARIANT_ADD(nested, limit) { press_at_limit, false };
FIXTURE_VARIANT_ADD(nested, limit_recursiveprot) { press_at_limit, true };

/*
 *  granted (protected) --+-- claims (protected)   keeps its memory
 *                        +-- silent               keeps it with memory_recursiveprot
 *  denied ------------------ claims (protected)   has nothing to claim from
 */
struct family {
	char *granted;
	struct worker *claims;
	struct worker *silent;
	struct worker *denied;
};

static struct worker *idle_cache(const char *parent, const char *name, const char *knob,
				 long protection)
{
	char *cgroup = cgroup_create(parent, name);

	cgroup_set(cgroup, knob, protection);
	return worker_start(cgroup, MEMORY_READ, SIZE);
}

static struct family family_create(const char *top, const char *knob)
{
	char *denied = cgroup_create(top, format("denied_%s", knob));
	struct family family = { .granted = cgroup_create(top, format("granted_%s", knob)) };

	cgroup_set(family.granted, knob, 4 * SIZE);
	family.claims = idle_cache(family.granted, "claims", knob, 2 * SIZE);
	family.silent = idle_cache(family.granted, "silent", knob, 0);
	family.denied = idle_cache(denied, "claims", knob, 2 * SIZE);
	return family;
}

TEST_F_TIMEOUT(nested, holds_beside_unprotected_memory, SLOW_TEST)
{
	static const char * const knobs[] = { "memory.min", "memory.low" };
	char *top = variant->press == press_at_limit ? self->cgroup : NULL;
	char *pressure = cgroup_create(top, "pressure");
	struct family families[ARRAY_SIZE(knobs)];

	set_recursiveprot(variant->recursiveprot);
	if (top)
		cgroup_set(top, "memory.max", LIMIT);
	else
		empty_caches();
	for (int i = 0; i < ARRAY_SIZE(knobs); i++)
		families[i] = family_create(top, knobs[i]);

	EXPECT_GT(cgroup_stat(pressure, variant->press(pressure)), 0);

	for (int i = 0; i < ARRAY_SIZE(knobs); i++) {
		int silent_kept = worker_percent_resident(families[i].silent);

		EXPECT_EQ(0, cgroup_event(families[i].granted, "low"));
		EXPECT_EQ(100, worker_percent_resident(families[i].claims))
			TH_LOG("under %s", knobs[i]);
		EXPECT_LT(worker_percent_resident(families[i].denied), 100)
			TH_LOG("under %s", knobs[i]);
		EXPECT_EQ(variant->recursiveprot, silent_kept == 100)
			TH_LOG("under %s the silent child kept %d%%", knobs[i], silent_kept);
	}
}

/* A hog locks memory until nothing is left but a protected cache. */
FIXTURE_VARIANT(last_resort) {
	bool global;
};

FIXTURE(last_resort) { char *cgroup; };
FIXTURE_SETUP(last_resort) { SANDBOX_SETUP(NEED_DISK | (variant->global ? NEED_MACHINE : 0)); }
FIXTURE_TEARDOWN_PARENT(last_resort) { sandbox_teardown(); }
FIXTURE_VARIANT_ADD(last_resort, global) { true };
FIXTURE_VARIANT_ADD(last_resort, limit) { false };

struct squeeze {
	char *cgroup;
	bool hog_survived;
	int percent_kept;
};

static struct squeeze squeeze(const char *top, const char *knob)
{
	struct squeeze result = { .cgroup = cgroup_create(top, "cache") };
	struct worker *cache, *hog;

	/*
	 * pgdat_balanced() counts a ZONE_DMA with nothing to reclaim, and
	 * allow_direct_reclaim() does not. Unless that zone is out of reach, the hog
	 * can be throttled for good, waiting for a kswapd that sees no work.
	 */
	if (top)
		cgroup_set(top, "memory.max", LIMIT);
	else
		knob_set("/proc/sys/vm/lowmem_reserve_ratio", "1");
	cgroup_set(result.cgroup, knob, LIMIT);
	cache = worker_start(result.cgroup, MEMORY_READ, LIMIT * 2 / 3);
	hog = worker_start(cgroup_create(top, "hog"), MEMORY_ANON, getpagesize());
	do {
		result.hog_survived = worker_lock_more(hog, MIB(2));
		result.percent_kept = worker_percent_resident(cache);
	} while (result.hog_survived && result.percent_kept > 50);
	return result;
}

TEST_F_TIMEOUT(last_resort, low_gives_way_before_a_kill, SLOW_TEST)
{
	struct squeeze result = squeeze(variant->global ? NULL : self->cgroup, "memory.low");

	EXPECT_TRUE(result.hog_survived);
	EXPECT_GT(cgroup_event(result.cgroup, "low"), 0);
}

TEST_F_TIMEOUT(last_resort, min_does_not, SLOW_TEST)
{
	struct squeeze result = squeeze(variant->global ? NULL : self->cgroup, "memory.min");

	EXPECT_FALSE(result.hog_survived);
	EXPECT_EQ(100, result.percent_kept);
}

SANDBOX_MAIN
