package staging

import (
	"maps"
	"slices"

	"github.com/tapeweir/tapeweir/internal/core"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/disk/probe"
)

// Trim evicts a batch of the cached files whose room the margin or queued work
// needs, the least recently used first. It reports whether more may be due.
func Trim(t *core.Tx) (more bool) {
	cached := t.CachedTags()
	if len(cached) == 0 {
		return false
	}
	var tags []admission.Tag
	site := t.Site()
	for _, tag := range cached {
		if caches(t, tag) {
			tags = append(tags, tag)
		} else if evict(t, oldest(t, site, tag, admission.Shortage{Inodes: batch})) {
			return true
		}
	}
	shortages := site.Shortages()
	for _, id := range slices.Sorted(maps.Keys(shortages)) {
		if trimSpace(t, site, id, tags, shortages[id]) {
			return true
		}
	}
	return false
}

// caches reports whether a disk system would notice that cached files fill it.
func caches(t *core.Tx, tag admission.Tag) bool {
	d, ok := t.Config.Get().DiskSystem(tag)
	kind := t.Layout().Spaces[d.Measured].Source.Kind
	return ok && !d.Removed && kind != probe.Unlimited && kind != probe.Constant
}

func trimSpace(t *core.Tx, site *admission.Site, id admission.SpaceID, tags []admission.Tag, short admission.Shortage) (more bool) {
	space, _ := t.Spaces.Get(id)
	if short.Bytes -= space.Freed; space.Freed > 0 {
		short.Inodes = 0 // How many eviction has freed is not known until the next reading.
	}
	in := func(tag admission.Tag) bool { return slices.Contains(site.Systems[tag].Spaces, id) }
	for _, staged := range t.EvictingAfter(0, "") {
		if !lacks(short) {
			return false
		}
		if in(staged.Tag) && !staged.Stubborn {
			short = without(site, short, staged)
		}
	}
	var files []File
	for _, tag := range tags {
		if in(tag) {
			files = append(files, oldest(t, site, tag, short)...)
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return a.Used.Compare(b.Used) })
	n := 0
	for ; n < min(len(files), batch) && lacks(short); n++ {
		short = without(site, short, files[n].Staged)
	}
	return evict(t, files[:n])
}

func lacks(short admission.Shortage) bool { return short.Bytes > 0 || short.Inodes > 0 }

// without is the shortage that is left once a file has gone.
func without(site *admission.Site, short admission.Shortage, staged state.Staged) admission.Shortage {
	return admission.Shortage{Bytes: short.Bytes - site.Charge(staged.Tag, staged.Size), Inodes: short.Inodes - 1}
}

// oldest returns the least recently used cached files of a disk system, until they
// cover a shortage or make a batch.
func oldest(t *core.Tx, site *admission.Site, tag admission.Tag, short admission.Shortage) (files []File) {
	for dest, staged := range t.CachedIn(tag) {
		if !lacks(short) || len(files) == batch || staged.Used.After(t.Now) {
			break
		}
		files, short = append(files, File{dest, staged}), without(site, short, staged)
	}
	return files
}

func evict(t *core.Tx, files []File) (wholeBatch bool) {
	for _, f := range files {
		condemn(t, f.Dest, f.Staged)
	}
	return len(files) == batch
}

// NextCached returns a batch of the cached files, after the last of the batch before.
func NextCached(t *core.Tx, last File) []File { return batchOf(t.CachedAfter(last.Dest, last.Staged)) }

// Vanished evicts cached files that others have removed, which drops their records and
// empty folders. It spares any that has been asked for or staged again meanwhile.
func Vanished(t *core.Tx, files []File) {
	for _, was := range files {
		if staged, _ := t.Staged.Get(was.Dest); staged.Residence == state.Cached && stands(t, was.Dest, was.Staged) {
			staged.Size = 0 // Its eviction frees nothing.
			condemn(t, was.Dest, staged)
		}
	}
}
