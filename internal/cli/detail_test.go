package cli

import "testing"

func TestReadableDetail(t *testing.T) {
	for detail, want := range map[string]string{
		``:                                "",
		`{}`:                              "",
		`{"ID":"r","Body":{"done":true}}`: "id=r done=true",
		`{"vids":["V1","V2"],"reason":"bent\npin","media":""}`: `vids=[V1, V2] reason="bent\npin" media=""`,
		`[{"name":"a","minBytes":80000000000},{"name":"b"}]`:   "name=a minBytes=80000000000, name=b",
		`{"vids":["V1","V`: "vids=[V1] ...",
	} {
		if got := readableDetail(detail); got != want {
			t.Errorf("%s: got %q, want %q", detail, got, want)
		}
	}
}
