// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/export.h>
#include <linux/hmm.h>
#include <linux/memcontrol.h>
#include <linux/memremap.h>
#include <linux/mmu_notifier.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "os/memory.h"
#include "os/mirror.h"

u64 hnsx_address_space_end(void)
{
	return TASK_SIZE;
}
EXPORT_SYMBOL_GPL(hnsx_address_space_end);

void hnsx_mirror_mark_dirty(u64 entry)
{
	folio_mark_dirty(virt_to_folio((void *)(uintptr_t)entry));
}
EXPORT_SYMBOL_GPL(hnsx_mirror_mark_dirty);

#ifdef CONFIG_INFINIBAND_ON_DEMAND_PAGING

#define MOST_COLLISIONS 4

struct watch {
	struct mmu_interval_notifier notifier;
	struct hnsx_mirror *mirror;
};

struct hnsx_mirror {
	struct watch whole;
	struct mutex lock; /* guards the owner's table, and the watches' sequence numbers */
	const struct hnsx_mirror_ops *ops;
	void *owner;
};

static void unmap_locked(struct watch *watch, u64 start, u64 end, bool may_sleep)
{
	const struct interval_tree_node *watched = &watch->notifier.interval_tree;
	struct hnsx_mirror *mirror = watch->mirror;

	lockdep_assert_held(&mirror->lock);
	mirror->ops->unmap(mirror->owner, max_t(u64, start, watched->start),
			   min_t(u64, end, watched->last + 1), may_sleep);
}

static bool invalidate(struct mmu_interval_notifier *notifier,
		       const struct mmu_notifier_range *range, unsigned long sequence)
{
	struct watch *watch = container_of(notifier, struct watch, notifier);
	bool may_sleep = mmu_notifier_range_blockable(range);

	if (may_sleep)
		mutex_lock(&watch->mirror->lock);
	else if (!mutex_trylock(&watch->mirror->lock))
		return false;
	mmu_interval_set_seq(notifier, sequence);
	unmap_locked(watch, range->start, range->end, may_sleep);
	mutex_unlock(&watch->mirror->lock);
	return true;
}

static const struct mmu_interval_notifier_ops watch_ops = { .invalidate = invalidate };

int hnsx_mirror_open(u64 start, u64 end, const struct hnsx_mirror_ops *ops, void *owner,
		     struct hnsx_mirror **opened)
{
	struct hnsx_mirror *mirror = kzalloc(sizeof(*mirror), HNSX_GFP);
	int err;

	if (!mirror)
		return -ENOMEM;
	mirror->whole.mirror = mirror;
	mutex_init(&mirror->lock);
	mirror->ops = ops;
	mirror->owner = owner;
	err = mmu_interval_notifier_insert(&mirror->whole.notifier, current->mm, start, end - start,
					   &watch_ops);
	if (err)
		kfree(mirror);
	else
		*opened = mirror;
	return err;
}
EXPORT_SYMBOL_GPL(hnsx_mirror_open);

/* The pages are sure to exist only while the notifier does. */
void hnsx_mirror_close(struct hnsx_mirror *mirror)
{
	mutex_lock(&mirror->lock);
	unmap_locked(&mirror->whole, 0, U64_MAX, true);
	mutex_unlock(&mirror->lock);
	mmu_interval_notifier_remove(&mirror->whole.notifier);
	mutex_destroy(&mirror->lock);
	kfree(mirror);
}
EXPORT_SYMBOL_GPL(hnsx_mirror_close);

/* A process can map what the kernel cannot reach: memfd_secret(), or a PCI device's memory. */
static u64 entry_for(unsigned long pfn)
{
	struct page *page = hmm_pfn_to_page(pfn);
	u8 byte;

	if (!(pfn & HMM_PFN_VALID) || is_pci_p2pdma_page(page) ||
	    copy_from_kernel_nofault(&byte, page_address(page), sizeof(byte)))
		return 0;
	return (uintptr_t)page_address(page) | HNSX_PAGE_PRESENT |
	       (pfn & HMM_PFN_WRITE ? HNSX_PAGE_WRITABLE : 0);
}

/* Under the lock, once it is known that the pages still exist. Entries take the place of pfns. */
static int make_entries(struct hnsx_mirror_run *run, unsigned long *pfns)
{
	u32 i;

	run->is_huge = pfns[0] & HMM_PFN_VALID && hmm_pfn_to_map_order(pfns[0]) > 0;
	for (i = 0; i < run->pages; i++) {
		pfns[i] = entry_for(pfns[i]);
		if (!pfns[i] && run->kind != HNSX_FAULT_NONE)
			return -EFAULT;
	}
	return 0;
}

/* -EBUSY if an invalidation has come in between. */
static int install(struct hnsx_mirror *mirror, struct hnsx_mirror_run *run, struct hmm_range *range)
{
	bool first = true, mapped = false;
	int err = 0;

	for (;; first = false) {
		mutex_lock(&mirror->lock);
		if (mmu_interval_read_retry(range->notifier, range->notifier_seq))
			err = -EBUSY;
		else if (first)
			err = make_entries(run, range->hmm_pfns);
		if (!err)
			mapped = mirror->ops->map(mirror->owner, run, (u64 *)range->hmm_pfns);
		mutex_unlock(&mirror->lock);
		if (err || mapped)
			return err;
		if (!mirror->ops->grow(mirror->owner, run))
			return -ENOMEM;
	}
}

static int try_fault(struct hnsx_mirror *mirror, struct hnsx_mirror_run *run,
		     struct hmm_range *range)
{
	struct mm_struct *mm = range->notifier->mm;
	int err;

	range->notifier_seq = mmu_interval_read_begin(range->notifier);
	if (fatal_signal_pending(current) || mmap_read_lock_killable(mm))
		return -EINTR;
	err = hmm_range_fault(range);
	mmap_read_unlock(mm);
	/* That is its word for a write to a mapping that is read-only. */
	if (err == -EPERM)
		return -EFAULT;
	return err ?: install(mirror, run, range);
}

/*
 * The run has a watch of its own. With the mirror's, which may cover the whole process, any
 * munmap() anywhere would make the fault start again.
 */
static int fault_watched(struct hnsx_mirror *mirror, struct hnsx_mirror_run *run,
			 unsigned long *pfns)
{
	static const unsigned long requests[] = {
		[HNSX_FAULT_READ] = HMM_PFN_REQ_FAULT,
		[HNSX_FAULT_WRITE] = HMM_PFN_REQ_FAULT | HMM_PFN_REQ_WRITE,
		[HNSX_FAULT_NONE] = 0,
	};
	struct watch watch = { .mirror = mirror };
	struct hmm_range range = {
		.notifier = &watch.notifier,
		.start = run->address,
		.end = run->address + (u64)run->pages * PAGE_SIZE,
		.hmm_pfns = pfns,
		.default_flags = requests[run->kind],
	};
	int tries = MOST_COLLISIONS;
	int err;

	err = mmu_interval_notifier_insert(&watch.notifier, mirror->whole.notifier.mm, range.start,
					   range.end - range.start, &watch_ops);
	if (err)
		return err;
	do {
		err = try_fault(mirror, run, &range);
	} while (err == -EBUSY && --tries);
	mmu_interval_notifier_remove(&watch.notifier);
	return err == -EBUSY ? -EAGAIN : err;
}

int hnsx_mirror_fault(struct hnsx_mirror *mirror, struct hnsx_mirror_run *run)
{
	struct mm_struct *mm = mirror->whole.notifier.mm;
	struct mem_cgroup *memcg, *before;
	unsigned long *pfns;
	int err;

	if (!mmget_not_zero(mm))
		return -EFAULT;
	pfns = kmalloc_array(run->pages, sizeof(*pfns), GFP_KERNEL | __GFP_NOWARN);
	memcg = get_mem_cgroup_from_mm(mm);
	before = set_active_memcg(memcg);
	err = pfns ? fault_watched(mirror, run, pfns) : -ENOMEM;
	set_active_memcg(before);
	mem_cgroup_put(memcg);
	kfree(pfns);
	mmput(mm);
	return err;
}
EXPORT_SYMBOL_GPL(hnsx_mirror_fault);

#else /* the device does not offer it */

int hnsx_mirror_open(u64 start, u64 end, const struct hnsx_mirror_ops *ops, void *owner,
		     struct hnsx_mirror **opened)
{
	return -EOPNOTSUPP;
}
EXPORT_SYMBOL_GPL(hnsx_mirror_open);

void hnsx_mirror_close(struct hnsx_mirror *mirror)
{
}
EXPORT_SYMBOL_GPL(hnsx_mirror_close);

int hnsx_mirror_fault(struct hnsx_mirror *mirror, struct hnsx_mirror_run *run)
{
	return -EOPNOTSUPP;
}
EXPORT_SYMBOL_GPL(hnsx_mirror_fault);

#endif
