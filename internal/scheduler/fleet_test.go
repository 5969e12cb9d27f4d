package scheduler_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/state"
	"github.com/tapeweir/tapeweir/internal/scheduler"
)

func (s *site) explains(vid, mention string) {
	s.t.Helper()
	if why, err := s.WhyTape(s.ctx, vid); err != nil || !strings.Contains(why.Summary, mention) {
		s.t.Fatalf("why %s: %q, %v; want mention of %q", vid, why.Summary, err, mention)
	}
}

func (s *site) addDrive(name, location string, reads ...string) {
	s.ok(s.Register(s.ctx, api.Registration{Agent: api.Agent{Drive: name, Run: "1"}, Abilities: api.Abilities{Location: location, Reads: reads}}))
}

func (s *site) setTape(vid, media, location string) {
	s.ok(s.SetTape(s.ctx, api.Tape{VID: vid, Media: media, Location: location}))
}

func TestS15ATapeGoesOnlyToADriveThatCanTakeIt(t *testing.T) {
	inSite(t, func(s *site) {
		s.submitOnTapes(3, 1)
		s.setTape("V0", "3592-JE", "east")
		s.setTape("V1", "lto9", "west")
		s.setTape("V2", "LTO-9", "east")
		s.addDrive("east", "east", "LTO-8", "lto 9")
		s.addDrive("west", "west")
		s.explains("V0", "no drive that is up at east reads 3592-JE")
		s.ok(s.SetLocation(s.ctx, api.Location{Name: "west", Paused: true, Reason: "new gripper"}))
		s.noMount("west")
		s.explains("V1", "west, is paused: new gripper")
		s.finish(s.mount("east", "V2"), api.Copied)
		s.noMount("east")
		s.ok(s.SetLocation(s.ctx, api.Location{Name: "west"}))
		s.mount("west", "V1")
	})
}

func TestAScarceDriveIsKeptForTheTapesThatOnlyItReads(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1<<30)
		s.submit(slices.Concat(files("NEW", "a", 0, 9, 10), files("OLD", "a", 0, 1, 10), files("OLD2", "a", 0, 1, 9)))
		s.setTape("NEW", "LTO-8", "")
		s.setTape("OLD", "LTO-7", "")
		s.setTape("OLD2", "LTO-7", "")
		s.addDrive("eight", "", "LTO-7", "LTO-8")
		s.addDrive("nine", "", "LTO-8", "LTO-9")
		s.mount("eight", "OLD")
		s.explains("OLD2", "waiting for a drive that can take it: 1 of 1 are busy")
		s.mount("nine", "NEW")
	})
}

func TestAShelvedTapeIsListedAndWakesWhenARobotSeesIt(t *testing.T) {
	inSite(t, func(s *site) {
		s.submitOnTapes(1, 1)
		s.addDrive("east", "east")
		s.addDrive("west", "west")
		shelved := cannotLoad(api.Shelved)
		equal(s, "robots asked", s.play(map[string]behaviour{"east": shelved, "west": shelved}), 2)
		s.explains("V0", "somebody must fetch it")
		equal(s, "out of service", s.outOfService(), "V0")
		s.ok(s.TakeStock(s.ctx, api.Inventory{Drive: "west", Tapes: []api.SeenTape{{VID: "bad\x00"}, {VID: "V0", Media: "LTO-9"}}}))
		s.noMount("east")
		s.mount("west", "V0")
	})
}

func TestS1InodesCountAsRoom(t *testing.T) {
	inSite(t, func(s *site) {
		s.disks.inodes = 3
		s.addDisk("a", 1000)
		cached := files("V1", "a", 0, 5, 10)
		for i := range cached {
			cached[i].Pin = time.Minute
		}
		id := s.submit(cached)
		m := s.mount("D1", "V1")
		equal(s, "the first batch", len(m.Jobs), 3)
		s.stage(m)
		s.noMount("D1")
		s.explains("V1", "no inodes to spare")
		s.pass(time.Minute)
		equal(s, "files left in the cache", len(s.disks.files), 1)
		s.pass(time.Minute)
		s.stage(s.mount("D1", "V1"))
		equal(s, "files", s.counts(id), api.FileCounts{Done: 5})
	})
}

func TestTheCacheGivesUpWhatWasUsedLeastRecently(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 30)
		s.submit(pinned(files("V1", "a", 0, 3, 10)))
		s.stage(s.mount("D1", "V1"))
		s.disks.free["a"] = 0
		s.pass(25 * time.Hour)
		equal(s, "a cached file", s.counts(s.submit(pinned(files("V1", "a", 0, 1, 10)))), api.FileCounts{Done: 1})
		s.pass(25 * time.Hour)
		s.submit(files("V2", "a", 0, 1, 20))
		s.pass(time.Second)
		s.pass(time.Second) // The reading does not show the room yet, and no more is evicted.
		equal(s, "left on disk", fmt.Sprint(slices.Collect(maps.Keys(s.disks.files))), "[file:///a/V1/f0]")
	})
}

func TestS12RecordsEndWhenReadersRemoveTheirFiles(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		s.submit(pinned(files("V1", "a", 0, 3, 10)))
		s.stage(s.mount("D1", "V1"))
		delete(s.disks.files, "file:///a/V1/f0")
		delete(s.disks.files, "file:///a/V1/f2")
		s.pass(25 * time.Hour)
		s.pass(time.Second)
		_, err := s.Inspect(s.ctx, func(st *state.State) { equal(s, "records", st.Staged.Len(), 1) })
		s.ok(err)
		equal(s, "files in the cache", len(s.disks.files), 1)
	})
}

func TestAFileThatCannotBeEvictedHoldsUpNoRecall(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 30)
		s.submit(pinned(files("V1", "a", 0, 3, 10)))
		s.stage(s.mount("D1", "V1"))
		s.disks.free["a"], s.disks.fixed = 0, "file:///a/V1/f0"
		s.pass(25 * time.Hour)
		s.submit(files("V2", "a", 0, 1, 10))
		for range 2 {
			time.Sleep(time.Second)
			_ = s.Maintain(s.ctx) // It reports the file.
		}
		equal(s, "files", len(s.disks.files), 2)
	})
}

func (s *site) submitWithSecondCopy() string {
	s.addDisk("a", 1000)
	list := files("V1", "a", 0, 1, 10)
	list[0].Others = []scheduler.Copy{{VID: "V2", Fseq: 7, Path: "second"}}
	return s.submit(list)
}

func TestS14AFileMovesToACopyThatADriveCanRead(t *testing.T) {
	inSite(t, func(s *site) {
		s.setTape("V1", "LTO-5", "")
		s.setTape("V2", "LTO-9", "")
		s.addDrive("nine", "", "LTO-9")
		s.submitWithSecondCopy()
		s.pass(time.Second)
		s.mount("nine", "V2")
	})
}

func TestS14AFileWaitsForItsUntriedCopy(t *testing.T) {
	inSite(t, func(s *site) {
		s.ok(s.SetTape(s.ctx, api.Tape{VID: "V2", State: api.TapeDisabled}))
		id := s.submitWithSecondCopy()
		drive := func(s *site, m *api.Mount) { map[bool]behaviour{true: findsNoFile, false: reads}[m.VID == "V1"](s, m) }
		s.play(map[string]behaviour{"D1": drive})
		equal(s, "while the good copy is away", s.counts(id), api.FileCounts{Queued: 1})
		s.ok(s.SetTape(s.ctx, api.Tape{VID: "V2", State: api.TapeActive}))
		s.finish(s.mount("D1", "V2"), api.Copied)
	})
}

func TestS14RepairingTheOnlyDriveEnablesItsTapes(t *testing.T) {
	inSite(t, func(s *site) {
		s.submitOnTapes(1, 1)
		s.play(map[string]behaviour{"D1": cannotLoad(api.BadTape)})
		equal(s, "out of service", s.outOfService(), "V0")
		s.ok(s.SetDrive(s.ctx, "D1", api.DriveUp, ""))
		s.pass(time.Second)
		s.mount("D1", "V0")
	})
}

func TestOnlyAnAdminUndoesAnAdminsPolicy(t *testing.T) {
	inSite(t, func(s *site) {
		id := s.submitOnTapes(1, 1)
		s.ok(errorOf(s.Steer(s.ctx, id, api.Steer{Policy: api.RepackPolicy}, true)))
		s.refused(errorOf(s.Steer(s.ctx, id, api.Steer{Policy: api.DefaultName}, false)), api.ErrForbidden, "only an admin")
	})
}
