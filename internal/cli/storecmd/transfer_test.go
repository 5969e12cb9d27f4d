package storecmd_test

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tapeweir/tapeweir/internal/testenv"
)

func tree(t *testing.T) shell {
	s := newShell(t)
	for path, value := range map[string]string{"/app": "top", "/app/a/b": noise(60_000), "/app/empty": "", "/app/gone": "x", "/apple": "y"} {
		s.put(path, value)
	}
	s.run("bucket rm /app/gone", 0, "")
	return s
}

func (s shell) wantTree(top string) {
	s.Helper()
	s.prints("bucket verify "+top, "PATH VERSION SIZE RESULT "+top+" 0 3 B ok "+top+"/a/b 0 60 kB ok "+top+"/empty 0 0 B ok")
	if s.run("bucket get "+top+"/a/b", 0, "") != noise(60_000) {
		s.Error("the copy differs")
	}
}

func TestCopyATreeToEveryStore(t *testing.T) {
	s := tree(t)
	testenv.EachStore(t, func(t *testing.T, url string) {
		from, to := shell{t, s.url}, shell{t, url}
		line := "bucket cp -r /app --to-store " + url
		from.prints(line+" --dry-run", "FROM TO ACTION /app /app would be created /app/a/b * would be created /app/empty * would be created")
		from.prints(line, "FROM TO ACTION /app /app created /app/a/b * created /app/empty * created")
		from.prints(line, "FROM TO ACTION /app /app unchanged /app/a/b * unchanged /app/empty * unchanged")
		to.wantTree("/app")
		respelt := strings.ToUpper(url[:1]) + url[1:]
		to.fails("bucket cp /app --to-store "+respelt, 2, "both a source and a destination")
		to.prints("bucket cp /app /other --to-store "+respelt, "FROM TO ACTION /app /other created")
	})
}

func TestADryRunCreatesNoStore(t *testing.T) {
	s, file := tree(t), filepath.Join(t.TempDir(), "new.db")
	const plan = "FROM TO ACTION /apple /apple would be created"
	s.prints("bucket cp /apple --dry-run --to-store file:"+file, plan)
	s.run("bucket export /apple "+file+".zip", 0, "")
	shell{t, "file:" + file}.prints("bucket import --dry-run "+file+".zip", plan)
	s.fails("bucket cp /apple --dry-run --to-store file:"+file+"/in/no/folder", 1, "no such file")
	if _, err := os.Stat(file); err == nil {
		t.Error("the store was created")
	}
}

func TestCopyReplacesOnlyWhenAsked(t *testing.T) {
	s := tree(t)
	s.put("/copy/empty", "precious")
	s.fails("bucket cp -r /app /copy", 1, "nothing was stored: /copy/empty holds another value")
	s.prints("bucket ls /copy", "PATH VERSION /copy/empty 0")
	s.prints("bucket cp --replace /apple /copy/empty --json",
		`{ "dryRun": false, "values": [ { "from": "/apple", "to": "/copy/empty", "action": "replaced" } ] }`)
	s.prints("bucket get /copy/empty", "y")
	s.prints("bucket cp -r / /all", "FROM TO ACTION /app /all/app created * * created * * created * * created /copy/empty /all/copy/empty created")

	s.fails("bucket cp /app", 2, "both a source and a destination")
	s.fails("bucket cp -r --replace /app /app/empty", 2, "both a source and a destination")
	s.fails("bucket cp /app relative", 2, "invalid path")
	s.fails("bucket cp /app/a /b", 1, "-r copies")
	s.run("bucket cp /apple /app/7", 1, "1 of 1 values failed")
}

func TestDamagedValuesDoNotStopACopyOrAnExport(t *testing.T) {
	s, file := tree(t), filepath.Join(t.TempDir(), "app.zip")
	s.put("/app/bad", "x")
	s.damage("/app/bad/0/0")
	s.damage("/app/gone/LAST_SUCCESSFUL_WRITE")
	s.run("bucket cp -r /app /copy", 1, "2 of 5 values failed")
	s.wantTree("/copy")
	s.run("bucket export /app "+file, 1, "left out /app/bad: damaged node /app/bad/0/0")
	s.run("bucket import "+file+" /restored", 0, "")
	s.wantTree("/restored")
}

func TestExportAndImport(t *testing.T) {
	s, to, file := tree(t), newShell(t), filepath.Join(t.TempDir(), "app.zip")
	s.prints("bucket export /app "+file, "Wrote * Values: 3, of 60 kB in all.")
	s.fails("bucket export /apple "+file, 1, "exists, and is not replaced")
	to.prints("bucket import "+file, "FROM TO ACTION /app /app created /app/a/b * created /app/empty * created")
	to.wantTree("/app")
	to.feed("bucket import - /moved", s.run("bucket export /app -", 0, ""), 0, "")
	to.wantTree("/moved")

	to.put("/app", "changed")
	to.fails("bucket import "+file, 1, "/app holds another value")
	to.prints("bucket import --replace "+file, "FROM TO ACTION /app /app replaced * * unchanged * * unchanged")
}

// zipped makes an archive of names and contents in turn.
func zipped(files ...string) string {
	var out strings.Builder
	w := zip.NewWriter(&out)
	for i := 0; i < len(files); i += 2 {
		f, _ := w.CreateHeader(&zip.FileHeader{Name: files[i]}) // Memory does not fail.
		_, _ = io.WriteString(f, files[i+1])
	}
	_ = w.Close()
	return out.String()
}

const headerFile, header = "tapeweir-export.json", `{"format":1,"path":"/app"}`

func TestABadExportStoresNothing(t *testing.T) {
	good := []string{headerFile, header, "app/", "", "app/a.value", "first"}
	with := func(more ...string) string { return zipped(append(good[:len(good):len(good)], more...)...) }
	whole := with("app/z.value", "second")
	for complaint, archive := range map[string]string{
		"standard input: it is not an export": "",
		"was cut short":                       whole[:len(whole)-30],
		`"app/z.value": zip: checksum error`:  strings.Replace(whole, "second", "secund", 1),
		"the file is missing":                 zipped(good[2:]...),
		"it has format 2":                     zipped(headerFile, `{"format":2}`),
		`"notes.txt": it is not the file`:     with("notes.txt", ""),
		`"apple.value": it is not the file`:   with("apple.value", ""),
		`"app/../b.value": it is not`:         with("app/../b.value", ""),
		"it is there twice":                   with("app/a.value", ""),
		"the limit is 1000; see --max-size":   with("app/b.value", noise(1001)),
	} {
		s := newShell(t)
		s.feed("bucket import --max-size 1kB -", archive, 1, complaint)
		if _, err := os.Stat(strings.TrimPrefix(s.url, "file:")); err == nil {
			t.Errorf("the store was made, in spite of %s", complaint)
		}
	}
	newShell(t).feed("bucket import -", whole, 0, "")
}

// Whatever the file holds, import ends with a status, and never blames its usage.
func FuzzImport(f *testing.F) {
	f.Add([]byte(zipped(headerFile, header, "app/a.value", "first")))
	f.Add([]byte(zipped(headerFile, `{"format":1,"path":"/"}`, ".value", "")))
	f.Fuzz(func(t *testing.T, archive []byte) {
		status, stderr := newShell(t).execute(t.Context(), "bucket import --dry-run --max-size 1MB -", string(archive), new(bytes.Buffer))
		if status > 1 {
			t.Fatalf("status %d: %s", status, stderr)
		}
	})
}

func TestConditionalPut(t *testing.T) {
	s := newShell(t)
	s.feed("bucket put --if none /a -", "first", 0, "")
	s.feed("bucket put --if none /a -", "second", 1, "value has changed")
	_, rest, _ := strings.Cut(s.run("bucket stat /a", 0, ""), "Revision:")
	line := "bucket put --if " + strings.Fields(rest)[0] + " /a -"
	s.feed(line, "second", 0, "")
	s.feed(line, "third", 1, "value has changed")
	s.prints("bucket get /a", "second")
	s.feed("bucket put --if 1 /a -", "third", 2, "not a revision")
}
