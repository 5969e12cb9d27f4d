package main

import (
	"context"
	"fmt"
	"syscall"
	"time"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/bench/internal/harness"
)

// oneFile makes many stage calls for one file, half of them before it is on disk.
func oneFile(ctx context.Context, r *rig) ([]result, error) {
	return r.onSites(ctx, storeNames, 1, func(s *site) (results []result, _ error) {
		names, err := s.makeRealFiles(ctx, 1)
		if err != nil {
			return nil, err
		}
		stageMany := func(where string) call {
			return func(ctx context.Context) error {
				row, err := s.stageMany(ctx, names, where)
				results = append(results, row)
				return err
			}
		}
		own, err := watch(ctx, s.anonymousMemory, inOrder(stageMany("tape"), s.runRealDrive, stageMany("disk")))
		if err != nil {
			return nil, err
		}
		all, err := harness.Memory(s.servers[0].cmd.Process.Pid, "VmHWM")
		return append(results,
			result{work: "… the server's peak memory", unit: "MB", ours: float64(own) / 1e6, limit: atMost(300)},
			result{work: "… with the cached pages of files that it maps", unit: "MB", ours: float64(all) / 1e6}), err
	})
}

func (s *site) stageMany(ctx context.Context, names []string, where string) (result, error) {
	const clients = 8
	calls, sample := s.scaled(50_000), s.scaled(1000)
	var times []time.Duration
	for _, n := range []int{sample, calls - 2*sample, sample} {
		took, err := timed(ctx, shared(clients, n, func(ctx context.Context, _ int) error {
			_, err := s.stageNames(ctx, names)
			return err
		}))
		if times = append(times, took); err != nil {
			return result{}, err
		}
	}
	work := fmt.Sprintf("The last %s of %s stage calls for one file on %s, against the first", count(sample), count(calls), where)
	return result{work: work, unit: "ms", ours: millis(times[2]), baseline: millis(times[0]), target: atMost(2)}, nil
}

// runRealDrive runs an agent until no file is pending.
func (s *site) runRealDrive(ctx context.Context) error {
	agent, err := s.spawn("drive", "--name", "real", "--library", "library")
	if err != nil {
		return err
	}
	defer agent.end(syscall.SIGTERM)
	return awaitStatus(ctx, s.Client, func(status api.Status) bool { return status.Files.Queued+status.Files.Active == 0 })
}
