package storecmd

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/tapeweir/tapeweir/kv/kvurl"
)

// statStore describes the file that a URL names. Any other URL gives an error.
func statStore(url string) (fs.FileInfo, error) {
	u, err := kvurl.Parse(url)
	if err != nil || u.Scheme != "file" {
		return nil, errors.ErrUnsupported
	}
	return os.Stat(u.Path)
}

// isNewFile reports whether opening a URL would create a file. It creates no folder.
func isNewFile(url string) bool {
	_, err := statStore(url)
	missing, ok := errors.AsType[*fs.PathError](err)
	if !ok || !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	_, err = os.Stat(filepath.Dir(missing.Path))
	return err == nil
}

func sameFile(a, b string) bool {
	x, errX := statStore(a)
	y, errY := statStore(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// sameServer reports whether two URLs share a host and their prefix. It cannot
// tell that two names are those of one host.
func sameServer(a, b string) bool {
	x, errX := kvurl.Parse(a)
	y, errY := kvurl.Parse(b)
	return errX == nil && errY == nil && x.Scheme == y.Scheme && x.Path == y.Path &&
		slices.ContainsFunc(x.Hosts, func(host string) bool { return slices.Contains(y.Hosts, host) })
}
