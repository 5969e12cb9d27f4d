package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// evict times the release of staged files of 4 KB until the last is gone, beside
// rm -r of a copy of them.
func evict(ctx context.Context, r *rig) ([]result, error) {
	return r.onSites(ctx, storeNames, 1, func(s *site) ([]result, error) {
		requests, ids, err := s.stageRealFiles(ctx, r.scaled(20_000))
		if err != nil {
			return nil, err
		}
		names := slices.Concat(requests...)
		if err := s.program("sh", "-c", "cp -a stage copy && sync -f copy")(ctx); err != nil {
			return nil, err
		}
		theirs, err := timed(ctx, s.program("rm", "-r", "copy"))
		if err != nil {
			return nil, err
		}
		ours, err := timed(ctx, inOrder(
			shared(8, len(ids), func(ctx context.Context, i int) error { return s.release(ctx, ids[i], requests[i]) }),
			func(ctx context.Context) error { return awaitRemoval(ctx, filepath.Join(s.dir, "stage"), names) }))
		row := perSecond(fmt.Sprintf("Release and evict %s files, against rm -r", count(len(names))), len(names), ours, 0.5)
		row.baseline = float64(len(names)) / theirs.Seconds()
		return []result{row}, err
	})
}

func (s *site) program(name string, args ...string) call {
	return func(ctx context.Context) error {
		cmd := exec.CommandContext(ctx, name, args...)
		cmd.Dir = s.dir
		return cmd.Run()
	}
}

// makeRealFiles puts files on a tape and in the catalogue. All are links to one, which are quick to make.
func (s *site) makeRealFiles(ctx context.Context, files int) (names []string, err error) {
	rows, original := []byte("vid,fseq,path,size,name\n"), filepath.Join(s.dir, "original")
	err = errors.Join(os.WriteFile(original, make([]byte, 4096), 0o600), os.MkdirAll(filepath.Join(s.dir, "library", "V1"), 0o700))
	for i := 0; i < files && err == nil; i++ {
		names = append(names, fmt.Sprintf("/run%d/%d", i/1000, i))
		rows = fmt.Appendf(rows, "V1,%d,%[1]d,4096,%s\n", i+1, names[i])
		err = os.Link(original, filepath.Join(s.dir, "library", "V1", strconv.Itoa(i+1)))
	}
	return names, errors.Join(err, s.importCatalog(ctx, rows))
}

// stageRealFiles has a drive stage files.
func (s *site) stageRealFiles(ctx context.Context, files int) (requests [][]string, ids []string, err error) {
	names, err := s.makeRealFiles(ctx, files)
	if err != nil {
		return nil, nil, err
	}
	for some := range slices.Chunk(names, smallRequest) {
		id, err := s.stageNames(ctx, some)
		if err != nil {
			return nil, nil, err
		}
		requests, ids = append(requests, some), append(ids, id)
	}
	return requests, ids, errors.Join(s.runRealDrive(ctx), expectCompleted(ctx, s, ids[0], len(requests[0])))
}

// awaitRemoval looks at the last file first, so that looking costs little while eviction runs.
func awaitRemoval(ctx context.Context, root string, names []string) error {
	for _, name := range slices.Backward(names) {
		for {
			if _, err := os.Lstat(root + name); errors.Is(err, fs.ErrNotExist) {
				break
			}
			if err := sleep(ctx, 2*time.Millisecond); err != nil {
				return err
			}
		}
	}
	return nil
}

var xrootdFigures = regexp.MustCompile(`BenchmarkXRootD/(root|http).*\s([\d.]+) files/s\s+([\d.]+) other-files/s`)

// xrootd runs the drive's own benchmark, which starts an XRootD server.
func xrootd(ctx context.Context, _ *rig) (results []result, err error) {
	output, err := exec.CommandContext(ctx, "go", "test", "-run", "^$", "-bench", "XRootD", "-benchtime", "1x", "github.com/tapeweir/tapeweir/internal/drive").CombinedOutput()
	for _, match := range xrootdFigures.FindAllStringSubmatch(string(output), -1) {
		row := result{work: "4 KB files to XRootD over " + match[1] + "://, against xrdcp -r --cksum", unit: "files/s"}
		row.target = atLeast(map[string]float64{"root": 0.05, "http": 0.5}[match[1]])
		row.ours, _ = strconv.ParseFloat(match[2], 64) // The pattern admits only numbers.
		row.baseline, _ = strconv.ParseFloat(match[3], 64)
		results = append(results, row)
	}
	if err != nil || len(results) != 2 {
		return nil, errors.Join(err, fmt.Errorf("go test printed:\n%s", output))
	}
	return results, nil
}
