package install

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tapeweir/tapeweir/internal/daemon"
	"github.com/tapeweir/tapeweir/internal/testenv"
)

// blocks joins a page's code blocks in one language.
func blocks(t *testing.T, page, language string) (code string) {
	t.Helper()
	for _, block := range regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```").FindAllStringSubmatch(read(t, "../../"+page), -1) {
		code += block[1]
	}
	if code == "" {
		t.Fatalf("%s has no %s blocks", page, language)
	}
	return code
}

// awaitServer waits for the last background job to answer, or to die.
const awaitServer = "until tapeweir status >/dev/null 2>&1; do kill -0 $!; sleep 0.1; done\n"

// commands returns a page's commands with three changes: no "go test", a free
// port for the server, and a wait for its start.
func commands(t *testing.T, page string) string {
	address := testenv.FreeAddr()
	script := regexp.MustCompile(`(?m)^go test .*`).ReplaceAllString(blocks(t, page, "sh"), "")
	return strings.NewReplacer(
		daemon.DefaultListen, address, "tapeweir serve ", "tapeweir serve --listen "+address+" ", "&\n", "&\n"+awaitServer,
	).Replace(script)
}

func TestREADMEAndCampaign(t *testing.T) {
	s := newShell(t)
	s.clone()
	files := s.writeDocuments()
	output := s.run("cd clone\n" + commands(t, "README.md") + "kill %1; wait $!; diff -r ~/Documents buffer; tapeweir version")
	expect(t, output, "Every byte matches the tapes", fmt.Sprintf(`\b%d done`, files), `^tapeweir v\d+\.\d+\.\d+-\S*\d{14}-[0-9a-f]{12} `)
	s.campaign()
}

// campaign follows the guide with the tapeweir on PATH.
func (s *shell) campaign() {
	s.t.Helper()
	// The history follows the site by about a second.
	const look = "tapeweir history drives\n"
	script := strings.Replace(commands(s.t, "docs/campaign.md"), look, "until tapeweir history requests | grep run12; do sleep 0.1; done\n"+look, 1)
	output := s.run(script + "wait $!; cmp tapes/V2/1 buffer/exp/run11/part1/1.dat")
	expect(s.t, output, `^2.4 MB +24 +3 +/exp/run12/`, "being inspected", `^Held:`, `\b12 done`, `^DRIVE .*ERRORS`, `admin +Hold or resume.*held=true`)
}

// firstRecall follows the guide with the tapeweir on PATH.
func (s *shell) firstRecall() {
	s.t.Helper()
	files := s.writeDocuments()
	output := s.run(commands(s.t, "docs/first-recall.md") + "wait $!; diff -r ~/Documents buffer")
	expect(s.t, output, "^identical$", "buffer is short by", `^Documents +paused`, `/#token=\S{16}`,
		fmt.Sprintf(`^Request: +second\n.*\n.*\b%d done`, files))
}

// TestLinks checks the links between pages, and that the README lists them all.
func TestLinks(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	check(t, err)
	const readme = "../../README.md"
	for _, page := range pages {
		expect(t, read(t, readme), regexp.QuoteMeta("(docs/"+filepath.Base(page)+")"))
	}
	link := regexp.MustCompile(`\]\(([^():#\s]*)(?:#([^()\s]+))?\)`)
	for _, page := range append(pages, readme) {
		for _, match := range link.FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s has a broken link: %s", page, match[0])
			}
		}
	}
}

// anchors names a page's headings as GitHub does.
func anchors(page string) (names []string) {
	dropped := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}
