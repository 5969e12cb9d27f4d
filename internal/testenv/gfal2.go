package testenv

import (
	"os"
	"path/filepath"
	"testing"
)

// Gfal2Plugins returns a folder with only the plugins that the tests use. Others
// that Debian recommends fail to load without Debian's configuration.
func Gfal2Plugins(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"libgfal_plugin_file.so", "libgfal_plugin_http.so"} {
		found, _ := filepath.Glob("/usr/lib/*/gfal2-plugins/" + name) // The pattern is sound.
		if len(found) == 0 {
			Missing(t, "no "+name+": install gfal2-plugin-file and gfal2-plugin-http")
		}
		Must(t, os.Symlink(found[0], filepath.Join(dir, name)))
	}
	return dir
}
