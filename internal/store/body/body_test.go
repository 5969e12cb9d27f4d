package body

import (
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tapeweir/tapeweir/api"
	"github.com/tapeweir/tapeweir/kv"
	"github.com/tapeweir/tapeweir/kv/kvtest"
)

func randomFile(random *rand.Rand, longest int) File {
	text := func() string { return strings.Repeat(string(rune('a'+random.IntN(3))), random.IntN(longest)) }
	f := File{Copy: Copy{text(), random.Int64(), text(), 0}, Size: random.Int64()}
	f.Dest = text() + f.Path[random.IntN(len(f.Path)+1):]
	if random.IntN(2) == 0 {
		f.HasAdler32, f.Adler32 = true, random.Uint32()
	}
	if random.IntN(2) == 0 {
		f.Name, f.Pin, f.Others = text(), time.Duration(random.Int64()), []Copy{{text(), 1, text(), random.Int64N(3)}}
	}
	if random.IntN(3) == 0 {
		f.Block, f.Digests = random.Int64(), api.Digests{MD5: text(), SHA512: text()}
		f.Modified = time.Unix(random.Int64N(1<<34)-1<<33, random.Int64N(1e9)).UTC()
	}
	return f
}

func TestFilesComeBackInTheOrderGiven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		shape := rapid.SampledFrom([][2]int{{1, 5}, {30, 50}, {2049, 5}, {200, 2000}}).Draw(t, "files and length")
		var draft Draft
		files, order := make([]File, shape[0]), make([]Handle, shape[0])
		for _, i := range random.Perm(len(files)) {
			files[i] = randomFile(random, shape[1])
			order[i] = draft.Add(&files[i])
		}
		memory, ctx := kvtest.NewMemory(), t.Context()
		if err := kv.EnsurePath(ctx, memory, Root); err != nil {
			t.Fatal(err)
		}
		ref, publish, err := NewStore(memory).Write(ctx, &draft, order, rapid.SampledFrom([]int{1, len(files)}).Draw(t, "tapes"))
		if err == nil {
			err = kv.CommitAll(ctx, memory, publish...)
		}
		var wants []Want
		for _, i := range random.Perm(len(files)) {
			wants = append(wants, Want{&ref, uint32(i)})
		}
		read := 0
		if err == nil {
			err = NewStore(memory).Read(ctx, wants, func(i int, f File, damage error) {
				if read++; damage != nil || !reflect.DeepEqual(f, files[wants[i].Index]) {
					t.Fatalf("got %+v, %v; want %+v", f, damage, files[wants[i].Index])
				}
			})
		}
		if err != nil || read != len(files) {
			t.Fatalf("read %d of %d: %v", read, len(files), err)
		}
	})
}

func TestANewerFormatIsNotTakenForDamage(t *testing.T) {
	if _, err := openBlock([]byte{slicedFormat + 1}); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Fatal(err)
	}
}

func recordsOf(b block) (records []string) {
	for len(records) < blockFiles {
		record, ok := b.record(len(records))
		if !ok {
			break
		}
		records = append(records, record)
	}
	return records
}

// The bytes are what users have stored: never change them.
func TestAStoredSlicedBlockOpensAndAnyFlippedBitIsDamage(t *testing.T) {
	stored, _ := hex.DecodeString("028ff3e23b4180054c130000015601660a66696c653a2f2f2f622f0100ee1400ee1400f614000001ee1400ee1400ee14004a14000002ee1400ee1400ee14004a1400000392140020a0014c130003015601660a66696c653a2f2f2f622f0100ee1400ee14004e1400")
	b, err := openBlock(stored)
	records := recordsOf(b)
	if err != nil || len(records) != 40 {
		t.Fatalf("%d records, %v", len(records), err)
	}
	for i, record := range records {
		if f, err := decodeRecord(record); err != nil || f.Fseq != int64(i/10) || f.Dest != "file:///b/f" {
			t.Errorf("record %d is %+v, %v", i, f, err)
		}
	}
	for bit := 8; bit < 8*len(stored); bit++ {
		flipped := slices.Clone(stored)
		flipped[bit/8] ^= 1 << (bit % 8)
		if _, err := openBlock(flipped); !errors.Is(err, ErrDamaged) {
			t.Fatalf("with bit %d flipped: %v", bit, err)
		}
	}
}

func FuzzBlock(f *testing.F) {
	var draft Draft
	file := randomFile(rand.New(rand.NewPCG(1, 1)), 9)
	handles := []Handle{draft.Add(&file), draft.Add(&file)}
	f.Add(draft.join(nil, handles))
	f.Add(draft.packWhole(handles))
	f.Add(draft.packSliced(handles))
	f.Add(draft.packSliced(handles)[slicedHeader:])
	f.Fuzz(func(t *testing.T, data []byte) {
		plain, _ := split(data)
		stored, _ := openBlock(data)
		sliced, _ := inflate(data)
		for _, record := range slices.Concat(recordsOf(plain), recordsOf(stored), recordsOf(sliced)) {
			first, err := decodeRecord(record)
			if err != nil {
				continue
			}
			if second, err := decodeRecord(string(appendRecord(nil, &first))); err != nil || second.Dest != first.Dest || second.Copy != first.Copy {
				t.Fatalf("%+v became %+v, %v", first, second, err)
			}
		}
	})
}
