/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Locks, time and tasks for a single thread. Nothing ever waits for a lock, but
 * each knows whether it is held, so the engine's assertions are checked.
 */
#ifndef LRU_GEN_SHIM_SYNC_H
#define LRU_GEN_SHIM_SYNC_H

#include "base.h"

typedef struct { long counter; } atomic_long_t, atomic_t, atomic64_t;

#define atomic_long_read(v)		((v)->counter)
#define atomic_long_add(n, v)		((v)->counter += (unsigned long)(n))
#define atomic_read(v)			((int)(v)->counter)
#define atomic_add(n, v)		atomic_long_add(n, v)
#define atomic64_read(v)		atomic_long_read(v)
#define atomic64_add(n, v)		atomic_long_add(n, v)

static inline long atomic_long_xchg(atomic_long_t *v, long new)
{
	long old = v->counter;

	v->counter = new;
	return old;
}

static inline void atomic_long_cmpxchg(atomic_long_t *v, long old, long new)
{
	if (v->counter == old)
		v->counter = new;
}

/* One thread needs no barrier. */
static inline void smp_mb(void) {}
/* Likewise. */
static inline void smp_mb__after_atomic(void) {}

struct mutex {
	int held;
	unsigned long acquisitions;
};

typedef struct mutex spinlock_t;

/* Spinlocks that are held, and RCU sections that have been entered. */
extern int preempt_count, rcu_depth;
extern unsigned long grace_periods;

#define __SPIN_LOCK_UNLOCKED(name)		{}
#define DEFINE_MUTEX(name)			struct mutex name
#define spin_lock_init(lock)			((lock)->held = 0)
#define mutex_init(lock)			((lock)->held = 0)
#define spin_is_contended(lock)			((void)(lock), false)
#define lockdep_assert_held(lock)		assert((lock)->held)
#define lockdep_assert_in_rcu_read_lock()	assert(rcu_depth)
#define might_sleep()				assert(!preempt_count && !rcu_depth)
#define rcu_dereference(pointer)		(pointer)
#define list_add_rcu				list_add
#define list_del_rcu				list_del
#define list_for_each_entry_rcu			list_for_each_entry

static inline bool mutex_trylock(struct mutex *lock)
{
	return lock->held ? false : ++lock->held;
}

static inline int mutex_lock_killable(struct mutex *lock)
{
	might_sleep();
	assert(!lock->held);
	return lock->held++;
}

static inline void mutex_unlock(struct mutex *lock)
{
	assert(lock->held);
	lock->held--;
}

static inline spinlock_t *spin_lock(spinlock_t *lock)
{
	assert(!lock->held);
	lock->held++;
	lock->acquisitions++;
	preempt_count++;
	return lock;
}

static inline void spin_unlock(spinlock_t *lock)
{
	mutex_unlock(lock);
	preempt_count--;
}

static inline struct mutex *begin_mutex(struct mutex *lock)
{
	mutex_lock_killable(lock);
	return lock;
}

static inline void end_spinlock(spinlock_t **lock) { spin_unlock(*lock); }
static inline void end_mutex(struct mutex **lock) { mutex_unlock(*lock); }
static inline void end_rcu(struct mutex **none) { rcu_depth--; }

#define end_spinlock_irqsave		end_spinlock
#define begin_spinlock(lock)		spin_lock(lock)
#define begin_spinlock_irqsave(lock)	spin_lock(lock)
#define begin_rcu()			(rcu_depth++, NULL)

#define __cleanup(function)	__attribute__((__cleanup__(function)))
#define __PASTE(a, b)		a##b
#define __GUARD(kind, n)	struct mutex *__PASTE(guard, n) __maybe_unused __cleanup(end_##kind)
#define guard(kind)		__GUARD(kind, __COUNTER__) = begin_##kind
#define scoped_guard(kind, lock) \
	for (guard(kind)(lock), *__done = NULL; !__done; __done = (void *)1)
#define DEFINE_LOCK_GUARD_0(...)

typedef spinlock_t local_lock_t;

#define INIT_LOCAL_LOCK(name)		{}
#define local_lock(lock)		spin_lock(lock)
#define local_unlock(lock)		spin_unlock(lock)
#define DEFINE_PER_CPU(type, name)	type name
#define this_cpu_ptr(pointer)		(pointer)

#define DECLARE_STATIC_KEY_FALSE(key)	extern bool key
#define static_branch_unlikely(key)	(*(key))
#define static_branch_maybe(config, key) (*(key))

#define HZ	250

extern unsigned long jiffies;

static inline bool time_in_range_open(unsigned long time, unsigned long start, unsigned long end)
{
	return (long)(time - start) >= 0 && (long)(time - end) < 0;
}

#define time_in_range(time, start, end)	time_in_range_open(time, start, (end) + 1)
#define time_is_before_jiffies(time)	((long)((time) - jiffies) < 0)
#define jiffies_to_msecs(time)		((unsigned int)(time) * (1000 / HZ))

struct task_struct {
	unsigned int flags;
};

/* Writes that are due end here, as their interrupts would. */
void cond_resched(void);
void schedule_timeout_killable(long timeout);
u32 get_random_u32(void);

#define cond_resched_tasks_rcu_qs()	cond_resched()
#define get_random_u8()			((u8)get_random_u32())
#define synchronize_rcu()		({ grace_periods++; cond_resched(); })
#define current				(&(struct task_struct){})
#define PF_KTHREAD			1
#define PF_USER_WORKER			2

static inline bool need_resched(void) { return false; }
static inline bool signal_pending(void *task) { return false; }
static inline bool fatal_signal_pending(void *task) { return false; }
static inline void pr_warn_ratelimited(const char *format, ...) {}

/* The model calls these by name, when it boots. */
#define __initcall(function)		int initcall_##function(void) { return function(); }
#define core_initcall(function)		__initcall(function)
#define subsys_initcall(function)	__initcall(function)

#define TP_PROTO(...)			__VA_ARGS__
#define TRACE_EVENT(name, proto, ...)				\
	static inline bool trace_##name##_enabled(void) { return false; }	\
	static inline void trace_##name(proto) {}

#endif /* LRU_GEN_SHIM_SYNC_H */
