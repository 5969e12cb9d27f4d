package configfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tapeweir/tapeweir/api"
)

const sample = `# The site.
[[diskSystems]]
name = "buffer"
regexp = '^file:///b\.x/'
keepFree = "2.5%"
otherWriters = "1GB/s"
pause = "7d"

[[policies]]
name = "bulk"
minBytes = "80 GB"
minFiles = 10_000
`

func asJSON[T any](t rapid.TB, value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestUnitsAreRead(t *testing.T) {
	const want = `{"diskSystems":[{"name":"buffer","regexp":"^file:///b\\.x/","keepFreePercent":2.5,"otherWriters":1000000000,"pause":"168h0m0s"}],` +
		`"policies":[{"name":"bulk","minBytes":80000000000,"minFiles":10000}]}`
	otherCase := strings.NewReplacer("policies", "Policies", "name", "Name", "keepFree", "keepfree", "pause", "PAUSE", "minBytes", "MinBytes").Replace(sample)
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), want, otherCase} {
		if got, err := Read(strings.NewReader(text)); err != nil || asJSON(t, got) != want {
			t.Errorf("got %s, %v", asJSON(t, got), err)
		}
	}
}

func TestRefusalsNameThePlace(t *testing.T) {
	edit := func(old, replacement string) string { return strings.Replace(sample, old, replacement, 1) }
	for text, want := range map[string]string{
		"":                                                 "defines no",
		edit("policies", "policy"):                         `line 9: unknown key "policy"`,
		edit(`"bulk"`, "bulk"):                             "line 10: ",
		edit("pause", "paws"):                              `diskSystems, item 1 (buffer): unknown key "paws"; there are name, regexp,`,
		edit("80 GB", "80G"):                               "policies, item 1 (bulk): minBytes: bad size",
		edit("10_000", `"many"`):                           "minFiles: it cannot be this string",
		edit(`"7d"`, "7"):                                  "pause: it cannot be this number; write a duration",
		sample + "[[Policies]]\nname = 'b'":                `"Policies" and "policies" are the same key`,
		sample + "minfiles = 1":                            `item 1 (bulk): "minFiles" and "minfiles" are the same key`,
		edit(`name = "bulk"`, ""):                          "policies, item 1: it has no name",
		edit(`"bulk"`, "“bulk”"):                           "curly quotes",
		edit("pause", "keepFreePercent = 1\npause"):        "not both",
		"policies = 3":                                     "line 1: cannot decode TOML integer here",
		"{\n\"groups\":[{},]}":                             "line 2: invalid character",
		"{\n\"groups\":{}}":                                "line 2: groups: it cannot be this object",
		`{"polices":[]}`:                                   `unknown key "polices"; there are`,
		"format = 2\nx = 1" + sample:                       "upgrade it",
		`{"groups":[{"name":"a"}],"groups":[]}`:            `line 1: the key "groups" is given twice`,
		"{\"groups\":[{\"name\":\"a\",\n\"name\":\"b\"}]}": `line 2: the key "name" is given twice`,
		`{"groups":[{"name":"a"}]}},"policies":[]}`:        "text follows",
		`{"groups":[{"name":"a"}]}{}`:                      "text follows",
	} {
		if _, err := Read(strings.NewReader(text)); !errors.Is(err, api.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	amount := rapid.Custom(func(t *rapid.T) int64 {
		return rapid.Int64Range(0, 1<<30).Draw(t, "count") * rapid.SampledFrom([]int64{1, 1000, 1 << 20, 1e9}).Draw(t, "unit")
	})
	rapid.Check(t, func(t *rapid.T) {
		system := api.DiskSystemSpec{
			Name: "d", Regexp: new(rapid.String().Draw(t, "regexp")), OtherWriters: new(amount.Draw(t, "rate")),
			Pause: new(api.Duration(rapid.Int64Range(0, 1<<52).Draw(t, "pause"))), Replication: new(rapid.Float64Range(1, 100).Draw(t, "factor")),
		}
		if rapid.Bool().Draw(t, "percent") {
			system.KeepFreePercent = new(float64(rapid.IntRange(0, 9999).Draw(t, "hundredths")) / 100)
		} else {
			system.KeepFree = new(amount.Draw(t, "size"))
		}
		config := api.Config{
			DiskSystems: []api.DiskSystemSpec{system},
			Policies:    []api.Policy{{Name: "p", Priority: rapid.IntRange(-9, 9).Draw(t, "priority"), Users: true}},
			Groups:      []api.Group{{Name: "a"}, {Name: "b", Share: 2}},
		}
		var file bytes.Buffer
		if err := Write(&file, config); err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{file.String(), asJSON(t, File{Format, config})} {
			if got, err := Read(strings.NewReader(text)); err != nil || asJSON(t, got) != asJSON(t, config) {
				t.Fatalf("%s\ngot %s, %v", text, asJSON(t, got), err)
			}
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := Read(strings.NewReader(text)); err != nil && api.KindOf(err) == "" {
			t.Fatalf("error of no kind: %v", err)
		}
	})
}
