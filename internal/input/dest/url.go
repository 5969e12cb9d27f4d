// Package dest normalises destination URLs, so that one place has one spelling
// to match and to confine (S9). It does no I/O.
package dest

import (
	"strings"

	"github.com/tapeweir/tapeweir/internal/input/pathname"
)

// The schemes.
const (
	File  = "file"
	Root  = "root"
	Roots = "roots"
	HTTP  = "http"
	HTTPS = "https"
)

// MaxLength is the most bytes in a normalised URL.
const MaxLength = pathname.MaxLength

// PartialPrefix begins the name of every file in progress, and of no destination.
const PartialPrefix = ".tapeweir"

// URL is a normalised destination or root. Equal places are equal values.
type URL struct {
	text string
	path string
	// Offsets into text: of "://", of the path, and of "?" or the end.
	schemeEnd, hostEnd, pathEnd uint16
}

// String returns the canonical spelling, which [Parse] reads back as u. A root
// has no trailing slash unless it is the top folder.
func (u URL) String() string { return u.text }

// Scheme returns one of the scheme constants.
func (u URL) Scheme() string { return u.text[:u.schemeEnd] }

// Host returns the host in lower case, with its port if it was given one. It is
// empty for a file.
func (u URL) Host() string { return strings.TrimPrefix(u.text[u.schemeEnd:u.hostEnd], "://") }

// Path returns the decoded path. It is clean and begins with one slash.
func (u URL) Path() string { return u.path }

// Query returns what follows "?", as it was written. A file has none.
func (u URL) Query() string { return strings.TrimPrefix(u.text[u.pathEnd:], "?") }

// Redacted returns the URL without its query, which may carry a token. Use it
// in logs and messages.
func (u URL) Redacted() string {
	if u.Query() == "" {
		return u.text
	}
	return u.text[:u.pathEnd] + "?..."
}

// Within returns u's path relative to root, if u lies below root on the same
// scheme and host. Nothing lies within itself. Queries play no part.
func (u URL) Within(root URL) (rel string, ok bool) {
	if u.text[:u.hostEnd] != root.text[:root.hostEnd] {
		return "", false
	}
	rest, ok := strings.CutPrefix(u.path, strings.TrimSuffix(root.path, "/"))
	if !ok || len(rest) < 2 || rest[0] != '/' {
		return "", false
	}
	return rest[1:], true
}

// Join returns the file called name under the root u, with u's query. The name
// is plain text, not part of a URL, and may not hold "..".
func (u URL) Join(name string) (URL, error) {
	clean, err := pathname.Confined(name)
	if err != nil {
		return URL{}, refuse("name", name, err)
	}
	joined, err := parts{u.Scheme(), u.Host(), u.path + "/" + strings.TrimPrefix(clean, "/"), u.Query()}.url("")
	return joined, refuse("name", name, err)
}
