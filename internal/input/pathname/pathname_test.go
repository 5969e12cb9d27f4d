package pathname

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryByteInEveryPlace(t *testing.T) {
	for c := range 256 {
		for at := range 17 {
			text := []byte(strings.Repeat("~ ", 9)[:17])
			text[at] = byte(c)
			if ok := CheckText(string(text)) == nil; ok != (' ' <= c && c <= '~') {
				t.Fatalf("%q: accepted is %v", text, ok)
			}
		}
	}
}

func TestCleanAndConfined(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := rapid.StringMatching(`[a./]{0,8}`).Draw(t, "path")
		if got := Clean(p); got != path.Clean(p) {
			t.Fatalf("cleaned to %q", got)
		}
		if got, err := Confined(p); err == nil && (got != path.Clean(p) || !filepath.IsLocal("./"+p) || NamesFolder(got)) {
			t.Fatalf("confined to %q", got)
		}
	})
}

// Every pair of bytes is tried at every place in a word, and across two.
func TestPlainSeesEveryOddSegment(t *testing.T) {
	for pair := range 1 << 16 {
		for place := 1; place < 18; place++ {
			p := "aaaaaaaaaaaaaaaaaaaaaaaa"[:place] + string([]byte{byte(pair >> 8), byte(pair)}) + "aaaaaaaaaaaaaaaaaaaaaaaa"[place:]
			if want := !strings.Contains(p, "//") && !strings.Contains(p, "/."); plain(p) != want {
				t.Fatalf("plain(%q) is %v", p, !want)
			}
		}
	}
}
