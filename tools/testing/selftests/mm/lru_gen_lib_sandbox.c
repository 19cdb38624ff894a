// SPDX-License-Identifier: GPL-2.0
/*
 * Leaves the machine as a test found it.
 *
 * Each change is logged in shared memory before it is made. The fixture's
 * teardown replays the log backwards. A timeout kills the teardown with the
 * test, so the next setup replays it too, as does a supervising process when
 * the harness ends or is interrupted.
 */
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include "hugepage_settings.h"
#include "lru_gen_lib.h"
#include "vm_util.h"

#define THP_ENABLED	"/sys/kernel/mm/transparent_hugepage/enabled"
#define MIN_FREE	"/proc/sys/vm/min_free_kbytes"
#define MAX_UNDOS	256
#define MAX_NODES	64
/* In KiB, since the bytes need not fit a long. */
#define MIN_SWAP_KIB	(192 << 10)
#define MAX_MACHINE_KIB	(2 << 20)

struct undo {
	int (*run)(const char *path, const char *value);
	char path[256];
	char value[256];
};

static struct {
	pid_t test_group;
	int count;
	struct undo undos[MAX_UNDOS];
} *undo_log;

static pid_t harness_pid;

char cgroup_root[PATH_MAX];

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	fputs("# ", stderr);
	vfprintf(stderr, fmt, args);
	fputc('\n', stderr);
	va_end(args);
	_exit(KSFT_FAIL);
}

/* Each test is a short-lived process, so its strings are never freed. */
char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		die("vasprintf: %m");
	va_end(args);
	return text;
}

char *read_file_text(const char *path)
{
	FILE *file = fopen(path, "r");
	char *text = NULL;
	size_t size;

	if (!file)
		die("%s: %m", path);
	if (getdelim(&text, &size, '\0', file) < 0) {
		if (ferror(file))
			die("%s: %m", path);
		text = format("%s", "");
	}
	fclose(file);
	return text;
}

/* Matches whole keys: cg_read_key_long() finds active_file in inactive_file. */
long read_key(const char *path, const char *key)
{
	char *text = read_file_text(path), *rest = text, *line;
	size_t len = strlen(key);

	while ((line = strsep(&rest, "\n"))) {
		if (!strncmp(line, key, len) && line[len] == ' ') {
			long value = atol(line + len);

			free(text);
			return value;
		}
	}
	die("%s has no %s", path, key);
}

/* One write(2). Returns 0 or a negative error code. */
int try_write(const char *path, const char *value)
{
	ssize_t len = strlen(value), written = write_text(path, (char *)value, len);

	if (written >= 0 && written != len)
		die("%s took %zd bytes of %zd", path, written, len);
	return written < 0 ? written : 0;
}

void must_write(const char *path, const char *value)
{
	int err = try_write(path, value);

	if (err)
		die("writing \"%s\" to %s: %s", value, path, strerror(-err));
}

void on_teardown(int (*undo)(const char *path, const char *value),
		 const char *path, const char *value)
{
	struct undo *entry = &undo_log->undos[undo_log->count];

	if (undo_log->count == MAX_UNDOS || strlen(path) >= sizeof(entry->path) ||
	    strlen(value) >= sizeof(entry->value))
		die("no room to log a change to %s", path);
	entry->run = undo;
	sprintf(entry->path, "%s", path);
	sprintf(entry->value, "%s", value);
	undo_log->count++;
}

void knob_set(const char *path, const char *value)
{
	on_teardown(try_write, path, read_file_text(path));
	must_write(path, value);
}

/* Leaves global reclaim little to take but what the test gives it. */
void empty_caches(void)
{
	sync();
	must_write("/proc/sys/vm/drop_caches", "3");
}

static void undo_changes(void)
{
	while (undo_log->count) {
		struct undo *undo = &undo_log->undos[undo_log->count - 1];

		if (undo->run(undo->path, undo->value))
			fprintf(stderr, "# could not restore %s\n", undo->path);
		undo_log->count--;
	}
	undo_log->test_group = 0;
}

void sandbox_teardown(void)
{
	bool sound = lists_are_sound();

	undo_changes();
	if (!sound)
		die("%s found a fault", LRU_GEN_CHECK);
}

void sandbox_setup(void)
{
	const char *control = cg_control(cgroup_root, "cgroup.subtree_control");

	undo_changes();
	undo_log->test_group = getpgrp();
	if (*cgroup_root && !strstr(read_file_text(control), "memory")) {
		on_teardown(try_write, control, "-memory");
		must_write(control, "+memory");
	}
	knob_set(ENABLED, getenv("LRU_GEN_TEST_ENABLED") ?: "y");
	knob_set(MIN_TTL_MS, "0");
	knob_set("/proc/sys/vm/swappiness", "60");
	/* Swap readahead would bring back pages that the test did not touch. */
	if (!access("/proc/sys/vm/page-cluster", F_OK))
		knob_set("/proc/sys/vm/page-cluster", "0");
}

static void stop_harness(int signal)
{
	kill(harness_pid, SIGKILL);
}

static void find_cgroup_root(void)
{
	if (cg_find_unified_root(cgroup_root, sizeof(cgroup_root), NULL) ||
	    cg_read_strstr(cgroup_root, "cgroup.controllers", "memory"))
		ksft_exit_skip("needs cgroup v2 with the memory controller\n");
	/* Only the real root lacks this file, and only it reclaims globally. */
	if (!access(cg_control(cgroup_root, "cgroup.type"), F_OK))
		ksft_exit_skip("needs the root of the cgroup hierarchy\n");
}

int sandbox_main(int (*harness)(int, char **), int argc, char **argv, bool uses_cgroups)
{
	int status;

	if (geteuid())
		ksft_exit_skip("needs root\n");
	if (access(ENABLED, W_OK))
		ksft_exit_skip("needs CONFIG_LRU_GEN\n");
	if (access(LRU_GEN, W_OK))
		ksft_exit_skip("needs debugfs at /sys/kernel/debug\n");
	if (uses_cgroups)
		find_cgroup_root();

	undo_log = mmap(NULL, sizeof(*undo_log), PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	/* Locking keeps the tests' own code out of what they reclaim. */
	if (undo_log == MAP_FAILED || mlockall(MCL_CURRENT))
		die("setting up the sandbox: %m");

	harness_pid = fork();
	if (harness_pid < 0)
		die("fork: %m");
	if (!harness_pid)
		exit(harness(argc, argv));

	signal(SIGHUP, stop_harness);
	signal(SIGINT, stop_harness);
	signal(SIGTERM, stop_harness);
	signal(SIGPIPE, SIG_IGN);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	waitpid(harness_pid, &status, 0);
	if (undo_log->test_group) {
		pid_t group = undo_log->test_group;

		kill(-group, SIGKILL);
		while (waitpid(-group, NULL, 0) > 0)
			;
	}
	undo_changes();
	return WIFEXITED(status) ? WEXITSTATUS(status) : KSFT_FAIL;
}

const char *test_dir(void)
{
	return getenv("LRU_GEN_TEST_DIR") ?: ".";
}

int memory_nodes(const int **nodes)
{
	static const char path[] = "/sys/devices/system/node/has_memory";
	static int ids[MAX_NODES], count;

	if (!count) {
		char *list = access(path, F_OK) ? format("0") : read_file_text(path), *range;

		while ((range = strsep(&list, ","))) {
			int first, last;

			if (sscanf(range, "%d-%d", &first, &last) < 2)
				last = first;
			while (first <= last && count < MAX_NODES)
				ids[count++] = first++;
		}
	}
	*nodes = ids;
	return count;
}

int first_node(void)
{
	const int *nodes;

	memory_nodes(&nodes);
	return nodes[0];
}

long machine_bytes(void)
{
	return read_key("/proc/meminfo", "MemTotal:") << 10;
}

unsigned int supported_features(void)
{
	char *before = read_file_text(ENABLED);
	unsigned int features;

	/* Bit 0 stays as it is: switching it moves every folio. */
	must_write(ENABLED, format("%ld", strtol(before, NULL, 0) | ENABLED_WALKS |
					  ENABLED_NONLEAF));
	features = strtol(read_file_text(ENABLED), NULL, 0) | ENABLED_CORE;
	must_write(ENABLED, before);
	return features;
}

static bool test_dir_is_on_disk(void)
{
	int fd = open(test_dir(), O_TMPFILE | O_RDWR, 0600);
	struct statfs fs;

	if (statfs(test_dir(), &fs))
		die("LRU_GEN_TEST_DIR: %s: %m", test_dir());
	if (fd < 0)
		return false;
	close(fd);
	/* An overlay does not tell what it writes to; in a VM that is often tmpfs. */
	return fs.f_type != TMPFS_MAGIC && fs.f_type != RAMFS_MAGIC &&
	       fs.f_type != OVERLAYFS_SUPER_MAGIC;
}

static bool provide_thp(void)
{
	if (read_pmd_pagesize() != HPAGE_SIZE)
		return false;
	/* It is off by default below 512 MiB of memory. */
	if (!thp_is_enabled()) {
		/* The kernel recomputes this whenever khugepaged starts or stops. */
		on_teardown(try_write, MIN_FREE, read_file_text(MIN_FREE));
		on_teardown(try_write, THP_ENABLED, "never");
		must_write(THP_ENABLED, "madvise");
	}
	return true;
}

/* Returns the reason to skip, or NULL. */
const char *sandbox_lacks(unsigned int needs)
{
	const int *nodes;

	if (needs & NEED_DISK && !test_dir_is_on_disk())
		return "needs LRU_GEN_TEST_DIR on a disk's file system";
	if (needs & NEED_SWAP && read_key("/proc/meminfo", "SwapFree:") < MIN_SWAP_KIB)
		return "needs 192 MiB of free swap";
	if (needs & NEED_THP && !provide_thp())
		return "needs transparent huge pages of 2 MiB";
	if (needs & NEED_WALKS && !(supported_features() & ENABLED_WALKS))
		return "needs an MMU that sets the accessed bit";
	if (needs & NEED_STATS && !strstr(read_file_text(LRU_GEN_FULL), "\n  walks "))
		return "needs CONFIG_LRU_GEN_STATS";
	if (needs & NEED_NODES && memory_nodes(&nodes) < 2)
		return "needs two nodes with memory";
	if (needs & NEED_MACHINE && read_key("/proc/meminfo", "MemTotal:") >= MAX_MACHINE_KIB)
		return "presses on the whole machine, so needs one of under 2 GiB";
	return NULL;
}

/* For on_teardown(). */
int remove_cgroup(const char *cgroup, const char *unused)
{
	return cg_destroy(cgroup);
}

/* Without a @parent it lies directly below the root, where protection starts. */
char *cgroup_create(const char *parent, const char *name)
{
	/* A dying memcg stays listed under its path, so no two tests share one. */
	char *cgroup = parent ? cg_name(parent, name) :
				format("%s/lru_gen_test_%d_%s", cgroup_root, getpgrp(), name);

	if (parent)
		must_write(cg_control(parent, "cgroup.subtree_control"), "+memory");
	if (cg_create(cgroup))
		die("%s: %m", cgroup);
	on_teardown(remove_cgroup, cgroup, "");
	return cgroup;
}

void cgroup_enter(const char *cgroup)
{
	must_write(cg_control(cgroup, "cgroup.procs"), "0");
}

void cgroup_set(const char *cgroup, const char *file, long value)
{
	must_write(cg_control(cgroup, file), format("%ld", value));
}

/* Falling short is no error here: the caller looks at what was taken. */
void cgroup_reclaim(const char *cgroup, long bytes, const char *options)
{
	int err = try_write(cg_control(cgroup, "memory.reclaim"),
			    format("%ld %s", bytes, options));

	if (err && err != -EAGAIN)
		die("%s/memory.reclaim: %s", cgroup, strerror(-err));
}

long cgroup_stat(const char *cgroup, const char *key)
{
	return read_key(cg_control(cgroup, "memory.stat"), key);
}

long cgroup_event(const char *cgroup, const char *key)
{
	return read_key(cg_control(cgroup, "memory.events"), key);
}

/* On a 32-bit kernel the inode number is only half of it. */
unsigned long long cgroup_id(const char *cgroup)
{
	unsigned long long id;
	union {
		struct file_handle handle;
		char room[sizeof(struct file_handle) + sizeof(id)];
	} buffer = { .handle.handle_bytes = sizeof(id) };
	int mount_id;

	if (name_to_handle_at(AT_FDCWD, cgroup, &buffer.handle, &mount_id, 0))
		die("%s: %m", cgroup);
	memcpy(&id, buffer.handle.f_handle, sizeof(id));
	return id;
}

/* The path as the kernel prints it. */
const char *cgroup_path(const char *cgroup)
{
	cgroup += strlen(cgroup_root);
	return *cgroup ? cgroup : "/";
}
