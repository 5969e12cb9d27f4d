// Package pathname checks the slash-separated names of files, wherever they
// are: on a tape, in the catalogue or at a destination. It does no I/O.
package pathname

import (
	"encoding/binary"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tapeweir/tapeweir/api"
)

// Limits, in bytes. They are those of Linux file systems.
const (
	MaxSegment = 255
	MaxLength  = 4096
)

// CheckText refuses control characters and what is not UTF-8.
func CheckText(s string) error {
	if printableASCII(s) {
		return nil
	}
	if !utf8.ValidString(s) {
		return api.ErrInvalid.Errorf("it is not valid UTF-8")
	}
	for _, r := range s {
		if unicode.IsControl(r) {
			return api.ErrInvalid.Errorf("it holds the control character %U", r)
		}
	}
	return nil
}

// Tests that run on every name submitted take eight bytes at a time, as a word.
const ones, highs = 0x0101010101010101, 0x8080808080808080

func word(s string) uint64 { return binary.LittleEndian.Uint64([]byte(s[:8])) }

func printableASCII(s string) bool {
	for ; len(s) >= 8; s = s[8:] {
		if w := word(s); (w|(w+ones)|(w-' '*ones))&highs != 0 {
			return false
		}
	}
	for i := range len(s) {
		if s[i] < ' ' || s[i] > '~' {
			return false
		}
	}
	return true
}

// Check refuses a path that is not text or is past a limit.
func Check(p string) error {
	if len(p) > MaxLength {
		return api.ErrLimit.Errorf("it is longer than %d bytes", MaxLength)
	}
	if len(p) > MaxSegment {
		for segment := range strings.SplitSeq(p, "/") {
			if len(segment) > MaxSegment {
				return api.ErrLimit.Errorf("a name in it is longer than %d bytes", MaxSegment)
			}
		}
	}
	return CheckText(p)
}

// Clean is [path.Clean], but quick on a path that is clean already.
func Clean(p string) string {
	if plain(p) {
		return p
	}
	return path.Clean(p)
}

// plain reports that no segment is empty or begins with a dot, apart from the
// empty one before a leading slash.
func plain(p string) bool {
	if p == "" || p[0] == '.' || p[len(p)-1] == '/' {
		return false
	}
	// The words overlap by a byte, so each pair of neighbours is in one. A dot differs
	// from a slash only in its lowest bit.
	for ; len(p) >= 8; p = p[7:] {
		if w := word(p); slashes(w)&(slashes(w|ones)>>8) != 0 {
			return false
		}
	}
	return !strings.Contains(p, "//") && !strings.Contains(p, "/.")
}

// slashes sets the high bit of each byte of w that is a slash, and no other bit.
func slashes(w uint64) uint64 {
	w ^= '/' * ones
	return ^(w&^highs + (highs - ones) | w) & highs
}

// NamesFolder reports whether the spelling of p rules out a file.
func NamesFolder(p string) bool {
	last := p[strings.LastIndexByte(p, '/')+1:]
	return last == "" || last == "." || last == ".."
}

// Confined cleans the path of a file that must stay under some folder. It keeps
// a leading slash, which stands for that folder.
func Confined(p string) (string, error) {
	if err := Check(p); err != nil {
		return "", err
	}
	switch {
	case plain(p):
		return p, nil
	case p == "":
		return "", api.ErrInvalid.Errorf("it is empty")
	case strings.Contains("/"+p+"/", "/../"):
		return "", api.ErrInvalid.Errorf(`".." is not allowed, as it could lead outside`)
	case NamesFolder(p):
		return "", api.ErrInvalid.Errorf("it names a folder, not a file")
	}
	return path.Clean(p), nil
}
