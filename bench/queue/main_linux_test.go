package main

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tapeweir/tapeweir/internal/testenv"
)

func TestMain(m *testing.M) {
	actAsTapeweir()
	os.Exit(m.Run())
}

// Each case checks that both sides hold the files that they should.
func TestEveryCaseRuns(t *testing.T) {
	for _, c := range []struct {
		args []string
		rows int
	}{
		{nil, 51},
		{[]string{"-cases", "commands,plan", "-stores", embedded}, len(commandLines) + 3},
	} {
		var table strings.Builder
		err := run(t.Context(), append(c.args, "-scale", "0.002"), &table)
		if errors.Is(err, testenv.ErrNotInstalled) {
			testenv.Missing(t, err.Error())
		}
		if err != nil {
			t.Fatal(err)
		}
		if rows := strings.Count(table.String(), "\n") - 2; rows != c.rows {
			t.Errorf("%d rows, want %d:\n%s", rows, c.rows, &table)
		}
	}
}

func TestVerdicts(t *testing.T) {
	for want, r := range map[string]result{
		"| a |  | 2,500 B | 1,000 B | 2.50 | ≥ 3 | **no** |": {work: "a", unit: "B", ours: 2500, baseline: 1000, target: atLeast(3)},
		"| b |  | 40 B | 100 B | 0.40 | ≤ 0.5 | yes |":       {work: "b", unit: "B", ours: 40, baseline: 100, target: atMost(0.5)},
		"| c |  | 40 B |  |  |  |  |":                        {work: "c", unit: "B", ours: 40, target: atMost(0.5)},
		"| d |  | 12.5 ms |  |  | ≤ 10 ms | **no** |":        took("d", 12500*time.Microsecond, 10*time.Millisecond),
	} {
		if got := r.markdown(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
