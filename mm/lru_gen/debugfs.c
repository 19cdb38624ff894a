// SPDX-License-Identifier: GPL-2.0
/*
 * The debugfs files. Programs parse lru_gen, and its format must not change.
 * lru_gen_full is for people and for our tests, and may.
 */
#include <linux/cgroup.h>
#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "control.h"
#include "domain.h"
#include "gens.h"

/* Room for tens of thousands of commands. */
#define MAX_WRITE	SZ_1M

/**
 * struct reader - An open file. Each memcg is one record.
 * @show_lruvec: Prints the rows under a node.
 * @record: The next to show. Its reference is kept between reads: counting up to
 *          @pos again would skip a memcg for each earlier one that has gone.
 * @pos: Its position.
 * @path: Room for a cgroup's path.
 */
struct reader {
	void (*show_lruvec)(struct seq_file *m, struct lruvec *lruvec);
	void *record;
	loff_t pos;
	char path[PATH_MAX];
};

/* seq_file takes NULL for the end, but it is also the only memcg if the controller is off. */
static void *memcg_record(struct mem_cgroup *memcg)
{
	return memcg ?: SEQ_START_TOKEN;
}

static struct mem_cgroup *record_memcg(void *record)
{
	return record == SEQ_START_TOKEN ? NULL : record;
}

static void *records_next(struct seq_file *m, void *record, loff_t *pos)
{
	struct reader *reader = m->private;

	++*pos;
	reader->pos = *pos;
	reader->record = mem_cgroup_iter(NULL, record_memcg(record), NULL);
	return reader->record;
}

static void *records_start(struct seq_file *m, loff_t *pos)
{
	struct reader *reader = m->private;

	if (*pos && *pos == reader->pos)
		return reader->record;

	mem_cgroup_iter_break(NULL, record_memcg(reader->record));
	reader->record = memcg_record(mem_cgroup_iter(NULL, NULL, NULL));
	for (reader->pos = 0; reader->record && reader->pos < *pos;)
		records_next(m, reader->record, &reader->pos);
	return reader->record;
}

static void records_stop(struct seq_file *m, void *record)
{
}

static int records_show(struct seq_file *m, void *record)
{
	struct mem_cgroup *memcg = record_memcg(record);
	struct reader *reader = m->private;
	int nid;

	reader->path[0] = '\0';
#ifdef CONFIG_MEMCG
	if (memcg)
		cgroup_path(memcg->css.cgroup, reader->path, sizeof(reader->path));
#endif
	seq_printf(m, "memcg %llu %s\n", mem_cgroup_id(memcg), reader->path);

	guard(lru_gen_nodes)();
	for_each_node_state(nid, N_MEMORY) {
		seq_printf(m, " node %5d\n", nid);
		reader->show_lruvec(m, mem_cgroup_lruvec(memcg, NODE_DATA(nid)));
	}
	return 0;
}

static const struct seq_operations records = {
	.start = records_start,
	.next = records_next,
	.stop = records_stop,
	.show = records_show,
};

static void show_generations(struct seq_file *m, struct lruvec *lruvec)
{
	struct lru_gen_gens *gens = &lruvec->lru_gen.gens;
	struct lru_gen_birth birth[LRU_GEN_NR_GENS];
	struct lru_gen_sizes sizes;

	lruvec_lock_irq(lruvec);
	lru_gen_count_sizes(gens, LRU_GEN_ALL_TYPES, MAX_NR_ZONES - 1, 0, &sizes);
	memcpy(birth, gens->birth, sizeof(birth));
	lruvec_unlock_irq(lruvec);

	for (int age = LRU_GEN_OLDEST_AGE; age >= 0; age--) {
		seq_printf(m, " %10lu %10u", sizes.max_seq - age,
			   jiffies_to_msecs(jiffies - birth[age].jiffies));
		for_each_lru_gen_type(type)
			seq_printf(m, " %10lu ",
				   sizes.pages[type][LRU_GEN_PROBATION][age] +
				   sizes.pages[type][LRU_GEN_PROTECTED][age] +
				   (age == LRU_GEN_OLDEST_AGE ? sizes.doomed[type] : 0));
		seq_putc(m, '\n');
	}
}

static void show_types(struct seq_file *m, const char *name, u64 anon, u64 file)
{
	seq_printf(m, "  %-20s %10llu %10llu\n", name, anon, file);
}

static void show_value(struct seq_file *m, const char *name, unsigned long value)
{
	seq_printf(m, "  %-20s %10lu\n", name, value);
}

static void show_policy(struct seq_file *m, struct lruvec *lruvec)
{
	u64 respite[LRU_GEN_NR_CLASSES][LRU_GEN_NR_TYPES];
	struct lru_gen *lru_gen = &lruvec->lru_gen;
	unsigned long now = lru_gen_now(lruvec), slab_age;
	struct lru_gen_sizes sizes;

	lruvec_lock_irq(lruvec);
	lru_gen_count_sizes(&lru_gen->gens, LRU_GEN_ALL_TYPES, MAX_NR_ZONES - 1, now, &sizes);
	for_each_lru_gen_class(class)
		for_each_lru_gen_type(type)
			respite[class][type] = lru_gen_respite(&lru_gen->feedback, &sizes, type,
							       class);
	slab_age = lru_gen->feedback.slab_age;
	lruvec_unlock_irq(lruvec);

	for_each_lru_gen_class(class) {
		show_types(m, class ? "protected" : "probation",
			   sizes.totals[LRU_GEN_ANON][class], sizes.totals[LRU_GEN_FILE][class]);
		show_types(m, class ? "protected_respite" : "probation_respite",
			   respite[class][LRU_GEN_ANON], respite[class][LRU_GEN_FILE]);
	}
	show_types(m, "doomed", sizes.doomed[LRU_GEN_ANON], sizes.doomed[LRU_GEN_FILE]);
	show_value(m, "clock", now);
	show_value(m, "slab_age", slab_age);
	show_value(m, "horizon", READ_ONCE(lru_gen->feedback.horizon));
}

static void show_events(struct seq_file *m, struct lru_gen_stats *stats)
{
#ifdef CONFIG_LRU_GEN_STATS
	static const char *const names[LRU_GEN_NR_EVENTS] = {
		[LRU_GEN_WALKS] = "walks",
		[LRU_GEN_MMS_WALKED] = "mms_walked",
		[LRU_GEN_MMS_IDLE] = "mms_idle",
		[LRU_GEN_TABLES_WALKED] = "tables_walked",
		[LRU_GEN_TABLES_COLD] = "tables_cold",
		[LRU_GEN_TABLES_UNACCESSED] = "tables_unaccessed",
		[LRU_GEN_PTES_YOUNG] = "ptes_young",
		[LRU_GEN_LOOK_AROUNDS] = "look_arounds",
		[LRU_GEN_MEMCG_VISITS] = "memcg_visits",
		[LRU_GEN_MEMCG_REVIEWS] = "memcg_reviews",
		[LRU_GEN_SHARD_LOCKS] = "shard_locks",
	};

	for (int event = 0; event < LRU_GEN_NR_EVENTS; event++)
		show_value(m, names[event], atomic_long_read(&stats->events[event]));
#endif
}

static void show_statistics(struct seq_file *m, struct lruvec *lruvec)
{
	static const char *const names[LRU_GEN_NR_PAGE_STATS] = {
		[LRU_GEN_EVICTED] = "evicted",
		[LRU_GEN_REFAULTED] = "refaulted",
		[LRU_GEN_ADMITTED] = "admitted",
		[LRU_GEN_PROMOTED] = "promoted",
	};
	struct lru_gen_stats *stats = &lruvec->lru_gen.stats;

	for (int stat = 0; stat < LRU_GEN_NR_PAGE_STATS; stat++)
		show_types(m, names[stat],
			   (unsigned long)atomic_long_read(&stats->pages[stat][LRU_GEN_ANON]),
			   (unsigned long)atomic_long_read(&stats->pages[stat][LRU_GEN_FILE]));
	show_policy(m, lruvec);
	show_events(m, stats);
}

static void show_check(struct seq_file *m, struct lruvec *lruvec)
{
	const char *fault = lru_gen_check(lruvec);

	WARN_ONCE(fault, "lru_gen: %s\n", fault);
	seq_printf(m, "  %s\n", fault ?: "ok");
}

static int open_records(struct inode *inode, struct file *file)
{
	struct reader *reader = __seq_open_private(file, &records, sizeof(*reader));

	if (!reader)
		return -ENOMEM;

	reader->show_lruvec = inode->i_private;
	return 0;
}

static int release_records(struct inode *inode, struct file *file)
{
	struct seq_file *m = file->private_data;
	struct reader *reader = m->private;

	mem_cgroup_iter_break(NULL, record_memcg(reader->record));
	return seq_release_private(inode, file);
}

static ssize_t write_commands(struct file *file, const char __user *from, size_t size, loff_t *pos)
{
	char *text __free(kvfree) = NULL;

	if (size > MAX_WRITE)
		return -E2BIG;

	text = kvzalloc(size + 1, GFP_KERNEL);
	if (!text)
		return -ENOMEM;
	if (copy_from_user(text, from, size))
		return -EFAULT;

	return lru_gen_run_commands(text) ?: size;
}

static const struct file_operations generations_fops = {
	.write = write_commands,
	.open = open_records,
	.release = release_records,
	.llseek = seq_lseek,
	.read = seq_read,
};

static const struct file_operations statistics_fops = {
	.open = open_records,
	.release = release_records,
	.llseek = seq_lseek,
	.read = seq_read,
};

static int __init lru_gen_debugfs_init(void)
{
	debugfs_create_file("lru_gen", 0644, NULL, show_generations, &generations_fops);
	debugfs_create_file("lru_gen_full", 0444, NULL, show_statistics, &statistics_fops);
	if (IS_ENABLED(CONFIG_LRU_GEN_DEBUG))
		debugfs_create_file("lru_gen_check", 0400, NULL, show_check, &statistics_fops);
	return 0;
}
late_initcall(lru_gen_debugfs_init);
