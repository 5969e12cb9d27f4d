// Command queue measures Tapeweir against a queue in PostgreSQL, and prints a
// Markdown table.
//
//	go run ./bench/queue
//	go run ./bench/queue -short
//	go run ./bench/queue -cases bulk,pop -stores embedded -scale 0.25
//	go run ./bench/queue -cases commands
//
// Tapeweir runs as "tapeweir serve" in processes of its own, and is called over
// HTTP through package client. The baseline is described in postgres.go. Both
// sides sync every commit to the disk that holds TMPDIR, get the same files, and
// run one after the other on the machine, which they share with their clients. Inputs are made
// before the clock starts. The command starts its own PostgreSQL and a single
// ZooKeeper server, and needs Linux, Debian's packages of both, and a JDK.
//
// The case "xrootd" runs only when named or with -short, and needs Go and XRootD.
// The case "commands" runs only when named. It times the command line with ten
// million files queued and, as its baseline, with ten thousand. It also shows the
// longest that each command held up other calls. The case "plan" runs only when named, too.
//
// How fast a drive copies is measured against cp elsewhere:
//
//	go test -run '^$' -bench Files ./internal/drive
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/tapeweir/tapeweir/bench/internal/harness"
)

func main() {
	actAsTapeweir()
	// The clients of both sides stand for other hosts, so they collect garbage rarely.
	defer runtime.KeepAlive(make([]byte, 64<<20))
	harness.Main("bench/queue", func(ctx context.Context) error { return run(ctx, os.Args[1:], os.Stdout) })
}

func run(ctx context.Context, args []string, out io.Writer) (err error) {
	r := &rig{}
	defer func() { err = errors.Join(err, r.closers.Close()) }()
	flags := flag.NewFlagSet("bench/queue", flag.ExitOnError)
	names := flags.String("cases", strings.Join(caseNames()[:len(cases)-3], ","), "the cases to run")
	stores := flags.String("stores", strings.Join(storeNames, ","), "the stores to run Tapeweir on")
	flags.Float64Var(&r.scale, "scale", 1, "multiply sizes and durations; the targets are meant for 1")
	flags.BoolVar(&r.alone, "alone", false, "leave the baseline out")
	flags.StringVar(&r.profiles, "cpuprofiles", "", "write a profile of each Go process to this folder")
	flags.BoolFunc("short", "run the main cases at half size, in about 4 minutes; later flags change that", func(string) error {
		*names, r.scale, r.longest = "bulk,scattered,single,pop,pieces,cycle,evict,xrootd", 0.5, 5*time.Second
		return nil
	})
	if err := flags.Parse(args); err != nil {
		return err
	}
	if r.scale <= 0 || flags.NArg() > 0 {
		return errors.New("there are no arguments, and -scale must be above 0")
	}
	if r.stores, err = harness.Choose(*stores, storeNames, storeNames); err != nil {
		return err
	}
	chosen, err := harness.Choose(*names, caseNames(), cases)
	if err != nil {
		return err
	}
	return harness.Profiled(profileIn(r.profiles, "clients"), func() error { return printTable(ctx, r, chosen, out) })
}

func printTable(ctx context.Context, r *rig, chosen []benchCase, out io.Writer) error {
	if _, err := fmt.Fprintln(out, tableHeader); err != nil {
		return err
	}
	for _, c := range chosen {
		results, err := c.run(ctx, r)
		if err != nil {
			return fmt.Errorf("%s: %w", c.name, err)
		}
		for _, result := range results {
			if _, err := fmt.Fprintln(out, result.markdown()); err != nil {
				return err
			}
		}
	}
	return nil
}

type benchCase struct {
	name string
	run  func(context.Context, *rig) ([]result, error)
}

var cases = []benchCase{
	{"bulk", bulk},
	{"scattered", scattered},
	{"single", single},
	{"pop", pop},
	{"pieces", pieces},
	{"cycle", cycle},
	{"evict", evict},
	{"onefile", oneFile},
	{"crowd", crowd},
	{"kinds", kinds},
	{"blocked", blocked},
	{"huge", huge},
	{"poll", poll},
	{"idle", idle},
	{"xrootd", xrootd},
	{"commands", commands},
	{"plan", plan},
}

func caseNames() (names []string) {
	for _, c := range cases {
		names = append(names, c.name)
	}
	return names
}
