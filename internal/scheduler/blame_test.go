package scheduler_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/core/admission"
	"github.com/tapeweir/tapeweir/internal/scheduler"
)

// behaviour is what a drive does with a mount.
type behaviour func(s *site, m *api.Mount)

func reads(s *site, m *api.Mount) { s.finish(m, api.Copied) }

func meetsReadErrors(s *site, m *api.Mount) {
	report := reportOf(m, api.Failed)
	for _, result := range report.Results {
		result.ReadError = true
		report.Results = []api.Result{result}
		orders, err := s.Report(s.ctx, report)
		if s.ok(err); len(orders.Drop) > 0 {
			break
		}
	}
	s.ok(s.Release(s.ctx, api.Release{Mount: m.ID}))
}

func findsNoFile(s *site, m *api.Mount) { s.finish(m, api.Failed) }

func cannotLoad(fault api.Fault) behaviour {
	return func(s *site, m *api.Mount) {
		returned := reportOf(m, api.Returned) // An agent does that first.
		returned.Loaded, returned.More = false, false
		s.ok(errorOf(s.Report(s.ctx, returned)))
		s.ok(s.Release(s.ctx, api.Release{Mount: m.ID, Fault: fault, Cause: "as told"}))
	}
}

// play lets drives claim in turn until none gets work, and counts the mounts.
func (s *site) play(drives map[string]behaviour) (mounts int) {
	s.t.Helper()
	for name := range drives {
		s.ok(s.Register(s.ctx, api.Registration{Agent: api.Agent{Drive: name, Run: "1"}}))
	}
	for before := -1; before != mounts; s.pass(time.Second) {
		before = mounts
		for _, name := range slices.Sorted(maps.Keys(drives)) {
			if m := s.work(name).Mount; m != nil {
				drives[name](s, m)
				mounts++
			}
		}
		if mounts > 200 {
			s.t.Fatal("the drives never rest")
		}
	}
	return mounts
}

// outOfService names the drives and tapes that are.
func (s *site) outOfService() string {
	var names []string
	for _, d := range s.status().Drives {
		if d.State != api.DriveUp {
			names = append(names, d.Name)
		}
	}
	tapes, err := s.Tapes(s.ctx)
	s.ok(err)
	for _, tape := range tapes {
		names = append(names, tape.VID)
	}
	return strings.Join(names, " ")
}

func (s *site) submitOnTapes(tapes, filesEach int) string {
	s.addDisk("a", 1<<30)
	var list []scheduler.File
	for n := range tapes {
		list = append(list, files(fmt.Sprint("V", n), "a", 0, filesEach, 10)...)
	}
	return s.submit(list)
}

func TestS14AFaultyDriveGoesDownAndSpoilsNothing(t *testing.T) {
	for name, faulty := range map[string]behaviour{"read errors": meetsReadErrors, "bad tapes": cannotLoad(api.BadTape), "bad files": findsNoFile} {
		for _, alone := range []bool{false, true} {
			if alone && name == "bad files" {
				continue // Nothing tells that from a wrong manifest.
			}
			inSite(t, func(s *site) {
				id := s.submitOnTapes(10, 3)
				if alone {
					s.play(map[string]behaviour{"faulty": faulty})
					equal(s, name+", before another drive comes", s.outOfService(), "faulty")
				}
				s.play(map[string]behaviour{"faulty": faulty, "good": reads})
				equal(s, name, s.outOfService(), "faulty")
				equal(s, name, s.counts(id), api.FileCounts{Done: 30})
			})
		}
	}
}

func TestS14ATapeThatFailsAcrossDrivesIsDisabled(t *testing.T) {
	for _, bad := range []behaviour{meetsReadErrors, cannotLoad(api.BadTape)} {
		inSite(t, func(s *site) {
			id := s.submitOnTapes(4, 40)
			drive := func(s *site, m *api.Mount) { map[bool]behaviour{true: bad, false: reads}[m.VID == "V0"](s, m) }
			equal(s, "mounts", s.play(map[string]behaviour{"D1": drive, "D2": drive, "D3": drive, "D4": drive}), 3+admission.Opinions)
			equal(s, "out of service", s.outOfService(), "V0")
			equal(s, "files", s.counts(id), api.FileCounts{Done: 120, Queued: 40})
		})
	}
}

func TestS14AWrongManifestPutsNoDriveDown(t *testing.T) {
	inSite(t, func(s *site) {
		id := s.submitOnTapes(10, 8)
		s.play(map[string]behaviour{"D1": findsNoFile, "D2": findsNoFile})
		equal(s, "out of service", s.outOfService(), "")
		equal(s, "files", s.counts(id), api.FileCounts{Failed: 80})
	})
}

func TestARunOfErrorsEndsTheMountAndTheNextStartsPastIt(t *testing.T) {
	inSite(t, func(s *site) {
		s.submitOnTapes(1, 20)
		m := s.mount("D1", "V0")
		report := api.Report{Mount: m.ID, Seen: 20}
		for _, job := range m.Jobs[:5] {
			report.Results = append(report.Results, api.Result{Job: job.ID, Outcome: api.Failed, ReadError: true})
		}
		orders, err := s.Report(s.ctx, report)
		s.ok(err)
		equal(s, "jobs taken back", orders.Unload && len(orders.Drop) == 15, true)
		s.ok(s.Release(s.ctx, api.Release{Mount: m.ID}))
		equal(s, "the first file of the next mount", s.mount("D1", "V0").Jobs[0].Fseq, 5)
	})
}

func TestNotNowBacksOffAndBlamesNothing(t *testing.T) {
	inSite(t, func(s *site) {
		id := s.submitOnTapes(1, 1)
		mounts := 0
		for range 600 {
			if m := s.work("D1").Mount; m != nil {
				cannotLoad(api.NotNow)(s, m)
				mounts++
			}
			time.Sleep(100 * time.Millisecond)
		}
		equal(s, "tries in a minute", mounts, 6)
		s.explains("V0", "the library said not now")
		s.pass(time.Minute)
		s.play(map[string]behaviour{"D1": reads})
		equal(s, "out of service", s.outOfService(), "")
		equal(s, "files", s.counts(id), api.FileCounts{Done: 1})
	})
}

// The second copy is bad, and only the good drive reads its media. The file's failures
// there must not use up the tries of the first copy.
func TestS14EachCopyIsTriedInEveryDriveThatTakesIt(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		s.ok(s.SetTape(s.ctx, api.Tape{VID: "V2", State: api.TapeActive, Media: "LTO-8"}))
		s.addDrive("faulty", "", "LTO-9")
		s.addDrive("good", "")
		id := s.submit(twoCopies())
		s.finish(s.mount("faulty", "V1"), api.Failed)
		s.finish(s.mount("good", "V2"), api.Failed)
		s.finish(s.mount("good", "V2"), api.Failed)
		s.noMount("faulty")
		s.finish(s.mount("good", "V1"), api.Copied)
		equal(s, "files", s.counts(id), api.FileCounts{Done: 1})
	})
}

func TestABadFileDoesNotWaitForADriveThatLoadsNothing(t *testing.T) {
	inSite(t, func(s *site) {
		id := s.submitOnTapes(1, 1)
		equal(s, "mounts", s.play(map[string]behaviour{"D1": findsNoFile, "D2": cannotLoad(api.BadTape)}), 3)
		equal(s, "files", s.counts(id), api.FileCounts{Failed: 1})
	})
}

// stopsAt reads up to the file at an fseq, gives that one an outcome and ends with a fault.
func stopsAt(fseq int64, outcome api.Outcome, fault api.Fault) behaviour {
	return func(s *site, m *api.Mount) {
		report, release := reportOf(m, api.Copied), api.Release{Mount: m.ID}
		for i, job := range m.Jobs {
			if release.Fault != "" {
				report.Results[i].Outcome = api.Returned
			} else if job.Fseq == fseq {
				report.Results[i].Outcome, release.Fault = outcome, fault
			}
		}
		report.Loaded, report.More = true, false
		s.ok(errorOf(s.Report(s.ctx, report)))
		s.ok(s.Release(s.ctx, release))
	}
}

func TestS14ATapeFaultAtOneFileSparesTheFilesBehindIt(t *testing.T) {
	inSite(t, func(s *site) {
		id := s.submitOnTapes(1, 5)
		s.play(map[string]behaviour{"D1": findsNoFile, "D2": stopsAt(1, api.Failed, api.BadTape)})
		equal(s, "files", s.counts(id), api.FileCounts{Done: 4, Failed: 1})
	})
}

func TestNotNowFromAReadBacksOffToo(t *testing.T) {
	inSite(t, func(s *site) {
		s.submitOnTapes(1, 3)
		s.addDrive("D1", "")
		mounts := 0
		for range 120 {
			if m := s.work("D1").Mount; m != nil {
				mounts++
				stopsAt(1, api.Returned, api.NotNow)(s, m)
			}
			s.pass(time.Second)
		}
		equal(s, "mounts in two minutes", mounts, 7)
	})
}

func TestTwinsShareTheirTries(t *testing.T) {
	inSite(t, func(s *site) {
		s.addDisk("a", 1000)
		var ids []string
		for range 20 {
			ids = append(ids, s.submit(files("V1", "a", 0, 1, 10)))
		}
		equal(s, "mounts", s.play(map[string]behaviour{"D1": findsNoFile}), 2)
		for _, id := range ids {
			equal(s, "files", s.counts(id), api.FileCounts{Failed: 1})
		}
		s.sound()
	})
}

func TestS14AFileWaitsWhileNoDriveMayTryIt(t *testing.T) {
	inSite(t, func(s *site) {
		for _, name := range []string{"D1", "D2", "D3"} {
			s.addDrive(name, "hall")
		}
		id := s.submitOnTapes(1, 1)
		s.finish(s.mount("D1", "V0"), api.Failed)
		m := s.mount("D2", "V0")
		s.ok(s.SetLocation(s.ctx, api.Location{Name: "hall", Paused: true}))
		s.finish(m, api.Failed)
		equal(s, "files", s.counts(id), api.FileCounts{Queued: 1})
	})
}

func TestATapeThatIsSetActiveGivesItsFilesTheirTriesBack(t *testing.T) {
	inSite(t, func(s *site) {
		id := s.submitOnTapes(1, 1)
		s.finish(s.mount("D1", "V0"), api.Failed)
		s.ok(s.SetTape(s.ctx, api.Tape{VID: "V0", State: api.TapeActive}))
		s.finish(s.mount("D1", "V0"), api.Failed)
		equal(s, "files", s.counts(id), api.FileCounts{Queued: 1})
	})
}
