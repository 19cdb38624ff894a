// SPDX-License-Identifier: GPL-2.0
/*
 * The processes of each memcg, and when they last ran.
 *
 * A walk keeps its place with a cursor that sits in the list itself, one for
 * each node, so that an mm can leave without anybody's place needing repair.
 */
#include <linux/lru_gen_mm.h>
#include <linux/memory.h>
#include <linux/node.h>
#include <linux/sched/mm.h>

#include "aging.h"

/* For a kernel without the memory controller. */
static struct lru_gen_mm_list all_mms = {
	.lock = __SPIN_LOCK_UNLOCKED(all_mms.lock),
	.links = LIST_HEAD_INIT(all_mms.links),
};

static struct lru_gen_mm_list *mm_list(struct mem_cgroup *memcg)
{
#ifdef CONFIG_MEMCG
	if (memcg)
		return &memcg->lru_gen_mms;
#endif
	return &all_mms;
}

void lru_gen_init_mm_list(struct mem_cgroup *memcg)
{
	struct lru_gen_mm_list *list = mm_list(memcg);

	spin_lock_init(&list->lock);
	INIT_LIST_HEAD(&list->links);
}

void lru_gen_init_mm(struct mm_struct *mm)
{
	mm->lru_gen = (struct lru_gen_mm){ .link.list = LIST_HEAD_INIT(mm->lru_gen.link.list) };
}

/* Takes over the reference on @memcg. */
static void link_mm(struct mm_struct *mm, struct mem_cgroup *memcg)
{
	struct lru_gen_mm_list *list = mm_list(memcg);

	guard(spinlock)(&list->lock);
	/* This memcg's walks have not seen the mm, whether it runs again or not. */
	WRITE_ONCE(mm->lru_gen.ran_at, jiffies);
	mm->lru_gen.memcg = memcg;
	/* Behind every cursor, or a walk might never catch up with a stream of forks. */
	list_add(&mm->lru_gen.link.list, &list->links);
}

/* Context: Under the owner's task_lock(), which keeps the memcg from changing unseen. */
void lru_gen_add_mm(struct mm_struct *mm)
{
	link_mm(mm, get_mem_cgroup_from_mm(mm));
}

/* Neighbours rewrite the pointers under the list's lock, but never to the link itself. */
static bool is_listed(struct mm_struct *mm)
{
	return !list_empty(&mm->lru_gen.link.list);
}

void lru_gen_del_mm(struct mm_struct *mm)
{
	struct mem_cgroup *memcg = mm->lru_gen.memcg;

	if (!is_listed(mm))
		return;

	scoped_guard(spinlock, &mm_list(memcg)->lock)
		list_del_init(&mm->lru_gen.link.list);

	mm->lru_gen.memcg = NULL;
	mem_cgroup_put(memcg);
}

/* Context: Under the owner's task_lock(). A child can move before fork() has added it. */
void lru_gen_migrate_mm(struct mm_struct *mm)
{
	struct mem_cgroup *memcg;

	if (!is_listed(mm))
		return;

	memcg = get_mem_cgroup_from_mm(mm);
	if (memcg == mm->lru_gen.memcg) {
		mem_cgroup_put(memcg);
		return;
	}

	lru_gen_del_mm(mm);
	link_mm(mm, memcg);
}

/* Context: The aging lock is held. */
void lru_gen_rewind_mms(struct lruvec *lruvec)
{
	struct lru_gen_mm_list *list = mm_list(lruvec_memcg(lruvec));

	lockdep_assert_held(&lruvec->lru_gen.aging.lock);
	guard(spinlock)(&list->lock);
	list_move(&lruvec->lru_gen.aging.cursor.list, &list->links);
}

static bool wants_walk(struct lruvec *lruvec, struct mm_struct *mm, bool thorough)
{
	/* A running mm's stamp lags by up to a tick. */
	unsigned long ran_until = READ_ONCE(mm->lru_gen.ran_at) + 1;
	/* Spans, since on 32 bits the last walk may be too old for time_before(). */
	unsigned long soon = jiffies + HZ;

	if (thorough || soon - ran_until <= soon - lruvec->lru_gen.aging.walked_at)
		return true;

	lru_gen_count_events(lruvec, LRU_GEN_MMS_IDLE, 1);
	return false;
}

/**
 * lru_gen_peek_mm - Move the cursor up to the next mm that is worth a walk.
 * @lruvec: Whose cursor.
 * @walk: The step. Each entry that is passed over costs some of its budget.
 * @done: Set at the end of the list, where the cursor leaves it.
 *
 * Context: The aging lock is held.
 * Return: the mm with a reference on mm_users, or NULL if the list or the budget ended.
 */
struct mm_struct *lru_gen_peek_mm(struct lruvec *lruvec, struct lru_gen_walk *walk, bool *done)
{
	struct lru_gen_mm_list *list = mm_list(lruvec_memcg(lruvec));
	struct lru_gen_mm_link *cursor = &lruvec->lru_gen.aging.cursor;

	lockdep_assert_held(&lruvec->lru_gen.aging.lock);
	guard(spinlock)(&list->lock);
	for (int i = 0; i < LRU_GEN_LOCK_BATCH; i++) {
		struct lru_gen_mm_link *next;

		if (list_is_last(&cursor->list, &list->links)) {
			list_del_init(&cursor->list);
			*done = true;
			break;
		}

		next = list_next_entry(cursor, list);
		if (!next->is_cursor) {
			struct mm_struct *mm = container_of(next, struct mm_struct, lru_gen.link);

			if (wants_walk(lruvec, mm, walk->thorough) && mmget_not_zero(mm))
				return mm;
		}

		list_move(&cursor->list, &next->list);
		walk->budget -= LRU_GEN_SKIP_COST;
	}
	return NULL;
}

/*
 * Move the cursor past @mm, unless that has left for another memcg.
 *
 * Context: The aging lock is held.
 */
void lru_gen_pass_mm(struct lruvec *lruvec, struct mm_struct *mm)
{
	struct lru_gen_mm_list *list = mm_list(lruvec_memcg(lruvec));
	struct lru_gen_mm_link *cursor = &lruvec->lru_gen.aging.cursor;
	struct lru_gen_mm_link *link = cursor;

	lockdep_assert_held(&lruvec->lru_gen.aging.lock);
	guard(spinlock)(&list->lock);
	list_for_each_entry_continue(link, &list->links, list) {
		if (link == &mm->lru_gen.link)
			list_move(&cursor->list, &link->list);
		if (!link->is_cursor)
			break;
	}
}

/* Without memcgs, a node that comes back has its lruvec wiped, cursor and all. */
static int __maybe_unused drop_cursor(struct notifier_block *block, unsigned long action, void *arg)
{
	struct node_notify *node = arg;
	struct lru_gen_aging *aging = &NODE_DATA(node->nid)->__lruvec.lru_gen.aging;

	if (action != NODE_REMOVED_LAST_MEMORY)
		return NOTIFY_DONE;

	guard(mutex)(&aging->lock);
	guard(spinlock)(&all_mms.lock);
	list_del_init(&aging->cursor.list);
	WRITE_ONCE(aging->phase, LRU_GEN_RESTING);
	return NOTIFY_OK;
}

static int __init lru_gen_mm_list_init(void)
{
	if (mem_cgroup_disabled())
		hotplug_node_notifier(drop_cursor, DEFAULT_CALLBACK_PRI);
	return 0;
}
subsys_initcall(lru_gen_mm_list_init);
