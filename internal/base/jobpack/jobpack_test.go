package jobpack_test

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/internal/base/jobpack"
)

// anyJob draws every field, so one that is added to a job and not packed shows here.
var anyJob = rapid.Custom(func(t *rapid.T) api.Job {
	job := rapid.MakeCustom[api.Job](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
		reflect.TypeFor[time.Time](): rapid.Map(rapid.Int64(), func(n int64) any { return time.Unix(0, n).UTC() }),
	}}).Draw(t, "job")
	if rapid.Bool().Draw(t, "usual") {
		job.Dest, job.Digests, job.Action, job.Content = job.Dest+job.Path, api.Digests{}, "", ""
	}
	return job
})

func TestJobsSurviveAndACutListIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		jobs := rapid.SliceOfN(anyJob, 1, 5).Draw(t, "jobs")
		data := string(jobpack.Append(nil, jobs))
		if got, err := jobpack.Read(data); err != nil || !reflect.DeepEqual(got, jobs) {
			t.Fatalf("got %+v, %v", got, err)
		}
		if got, err := jobpack.Read(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")]); err == nil {
			t.Fatalf("a cut list gave %+v", got)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(string(jobpack.Append(nil, []api.Job{anyJob.Example(1), anyJob.Example(2)})))
	f.Fuzz(func(t *testing.T, data string) {
		jobs, err := jobpack.Read(data)
		if err != nil {
			return
		}
		if again, err := jobpack.Read(string(jobpack.Append(nil, jobs))); err != nil || !reflect.DeepEqual(again, jobs) {
			t.Fatalf("%+v became %+v, %v", jobs, again, err)
		}
	})
}
