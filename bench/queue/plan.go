package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/api"
)

// plan times the commands that find and plan, on a catalogue of ten folders with a
// million names each, at a site whose drives' speed is known.
func plan(ctx context.Context, r *rig) ([]result, error) {
	const folders = 10
	c := r.campaign(1_000_000, 1000)
	return r.onSites(ctx, []string{embedded}, 1, func(s *site) (results []result, err error) {
		for i := range folders {
			c.firstTape = i * c.tapes
			rows := catalogOf(c)
			if _, err := s.ImportCatalog(ctx, bytes.NewReader(rows), int64(len(rows)), api.CatalogOptions{Prefix: fmt.Sprint("/part", i)}); err != nil {
				return nil, err
			}
		}
		if err := s.measureDrives(ctx); err != nil {
			return nil, err
		}
		for _, command := range []struct {
			line  string
			limit time.Duration
		}{
			{"catalog ls /", 100 * time.Millisecond},
			{"catalog ls /part3/atlas", 100 * time.Millisecond},
			{"retrieve --prefix /part3 --dry-run", 5 * time.Second},
		} {
			times, err := timeEach(ctx, 3, s.command(strings.Fields(command.line)...))
			if err != nil {
				return nil, err
			}
			results = append(results, took(fmt.Sprintf("`%s`, among %s names", command.line, count(folders*c.files)), quantile(times, 0.5), command.limit))
		}
		return results, nil
	})
}

// measureDrives registers 20 drives, of which one reports its speed.
func (s *site) measureDrives(ctx context.Context) (err error) {
	var a *agent
	for i := 0; i < 20 && err == nil; i++ {
		a, err = s.newAgent(ctx, i)
	}
	if err == nil {
		err = inOrder(s.prepare(campaign{files: 1, tapes: 1}.all()), a.mustClaim)(ctx)
	}
	if err != nil {
		return err
	}
	_, err = a.Report(ctx, api.Report{Mount: a.mount, Seen: 1, Copied: []api.JobID{1}, Loaded: true, LoadTime: api.Duration(time.Minute), Rate: 400e6})
	return cmp.Or(err, a.release(ctx))
}
