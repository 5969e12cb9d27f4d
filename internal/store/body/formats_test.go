package body

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

// BenchmarkFormats shows why both formats are written: the whole one is smaller,
// and the sliced one is quicker to write and to open.
func BenchmarkFormats(b *testing.B) {
	var draft Draft
	var handles []Handle
	random := rand.New(rand.NewPCG(1, 1))
	for i := range slicedBlockFiles {
		path := fmt.Sprintf("atlas/data18/physics_Main/RAW/run%d/%04d-%016x.root", 300_000+i/100, i%100, random.Uint64())
		handles = append(handles, draft.Add(&File{
			Copy: Copy{VID: "L00001", Fseq: int64(i), Path: path}, Dest: "root://eos.example.org//eos/buffer/" + path,
			Size: random.Int64N(1e9), Adler32: random.Uint32(), HasAdler32: true,
		}))
	}
	for name, pack := range map[string]func([]Handle) []byte{"whole": draft.packWhole, "sliced": draft.packSliced} {
		stored := pack(handles)
		b.Run(name+"/write", func(b *testing.B) {
			for b.Loop() {
				pack(handles)
			}
			b.ReportMetric(float64(len(stored))/float64(len(handles)), "B/file")
		})
		b.Run(name+"/open", func(b *testing.B) {
			for b.Loop() {
				opened, err := openBlock(stored)
				if _, ok := opened.record(100); !ok {
					b.Fatal(err)
				}
			}
		})
	}
}
