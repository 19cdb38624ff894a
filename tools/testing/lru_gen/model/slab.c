// SPDX-License-Identifier: GPL-2.0
/* One shrinker, like the dentry cache's. A page of objects comes, is used and goes as one. */
#include "model.h"

#define OBJECTS_PER_PAGE	16
#define SHRINK_BATCH		1024

unsigned long slab_pages_freed;

struct slab_list {
	struct mem_cgroup_per_node nodeinfo;
	struct shrinker_info info;
	struct shrinker_info_unit unit;
	struct list_head objects;
	unsigned long nr_pages;
	unsigned long deferred;
};

struct mem_cgroup_per_node *slab_alloc_nodeinfo(void)
{
	struct slab_list *list = alloc_array(1, sizeof(*list));

	list->info = (struct shrinker_info){ SHRINKER_UNIT_BITS, { &list->unit } };
	list->nodeinfo.shrinker_info = &list->info;
	INIT_LIST_HEAD(&list->objects);
	return &list->nodeinfo;
}

static struct slab_list *slab_list(struct lruvec *lruvec)
{
	return container_of(lruvec, struct slab_list, nodeinfo.lruvec);
}

void slab_set_bit(struct lruvec *lruvec)
{
	struct slab_list *list = slab_list(lruvec);

	if (list->unit.map[0])
		return;
	list->unit.map[0] = 1;
	lru_gen_note_slab(lruvec->memcg, lruvec->pgdat->node_id);
}

void slab_touch(struct task *task, struct region *region, unsigned int index)
{
	struct folio *object = region->slots[index].folio;
	struct slab_list *list;

	if (object) {
		folio_set_referenced(object);
		return;
	}

	object = folio_create(task, region, index, 1);
	if (!object)
		return;

	task->slab_misses++;
	list = slab_list(object->lruvec);
	list_add(&object->lru, &list->objects);
	mod_lruvec_state(object->lruvec, NR_SLAB_RECLAIMABLE_B, PAGE_SIZE);
	list->nr_pages++;
	slab_set_bit(object->lruvec);
}

void slab_free(struct folio *object)
{
	slab_list(object->lruvec)->nr_pages--;
	mod_lruvec_state(object->lruvec, NR_SLAB_RECLAIMABLE_B, -PAGE_SIZE);
	list_del(&object->lru);
	folio_remove(object);
}

static unsigned long scan_objects(struct slab_list *list, unsigned long nr_pages)
{
	unsigned long freed = 0;

	while (nr_pages-- && list->nr_pages) {
		struct folio *object = lru_to_folio(&list->objects);

		if (folio_test_clear_referenced(object)) {
			list_move(&object->lru, &list->objects);
		} else {
			slab_free(object);
			freed++;
		}
	}
	return freed;
}

/* With the kernel's arithmetic: work below a batch is put off, and returns only in part. */
unsigned long shrink_slab(gfp_t gfp, int nid, struct mem_cgroup *memcg, int priority)
{
	struct slab_list *list = slab_list(mem_cgroup_lruvec(memcg, NODE_DATA(nid)));
	unsigned long objects = list->nr_pages * OBJECTS_PER_PAGE, freed;
	unsigned long due = 2 * (objects >> priority);
	unsigned long scan = min(due + (list->deferred >> priority), 2 * objects);

	if (!objects) {
		/* Whoever has read a file has its inode, and nodes full of shadows. */
		list->unit.map[0] &= memcg && memcg->index_pages;
		return 0;
	}

	if (!(gfp & __GFP_FS))
		scan = 0;
	if (scan < objects)
		scan -= scan % SHRINK_BATCH;
	list->deferred = min(list->deferred + due - min(scan, list->deferred + due), 2 * objects);
	freed = scan_objects(list, scan / OBJECTS_PER_PAGE);
	slab_pages_freed += freed;
	return freed * OBJECTS_PER_PAGE;
}
