package state

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// register gives a table its stored form. A key is stored as the plain number,
// text or bytes that it is.
func register[K comparable, V, S any](s *State, t *Table[K, V], kind schema.Kind, pack func(V) S, unpack func(S) V) {
	same := func(key K) K { return key }
	registerKeyed(s, t, kind, same, same, pack, unpack)
}

func registerKeyed[K comparable, V, SK, S any](s *State, t *Table[K, V], kind schema.Kind,
	packKey func(K) SK, unpackKey func(SK) K, pack func(V) S, unpack func(S) V,
) {
	t.init(s)
	s.tables[kind] = t
	t.encode = func(buf *bytes.Buffer, key K, value *V) {
		row := schema.Row[SK, S]{Key: packKey(key)}
		if value != nil {
			row.Value = new(pack(*value))
		}
		schema.Append(buf, kind, &row)
	}
	t.decode = func(dec *schema.Decoder) (K, *V, error) {
		var row schema.Row[SK, S]
		if err := dec.Decode(&row); err != nil || row.Value == nil {
			return unpackKey(row.Key), nil, err
		}
		return unpackKey(row.Key), new(unpack(*row.Value)), nil
	}
}

func (s *State) registerTables() {
	register(s, &s.Config.table, schema.KindConfig, packConfig, unpackConfig)
	register(s, &s.Totals.table, schema.KindTotals, packTotals, unpackTotals)
	register(s, &s.Spaces, schema.KindSpace, packSpace, unpackSpace)
	register(s, &s.Blockages, schema.KindBlockage, packBlockage, unpackBlockage)
	register(s, &s.Tapes, schema.KindTape, packTape, unpackTape)
	register(s, &s.Setbacks, schema.KindSetback, packSetback, unpackSetback)
	register(s, &s.Paused, schema.KindPaused, strings.Clone, strings.Clone)
	register(s, &s.Drives, schema.KindDrive, packDrive, unpackDrive)
	register(s, &s.Mounts, schema.KindMount, packMount, unpackMount)
	register(s, &s.Tours, schema.KindTour, packTour, unpackTour)
	register(s, &s.Requests, schema.KindRequest, packRequest, unpackRequest)
	register(s, &s.Tokens, schema.KindToken, packToken, unpackToken)
	register(s, &s.Staged, schema.KindStaged, packStaged, unpackStaged)
	registerKeyed(s, &s.Outbox, schema.KindRecord, packRecordKey, unpackRecordKey, packRecord, unpackRecord)
	registerKeyed(s, &s.Tries, schema.KindTries, packFileKey, unpackFileKey, packTries, unpackTries)
	registerKeyed(s, &s.Pins, schema.KindPin, packPinKey, unpackPinKey, packPin, unpackPin)
	registerKeyed(s, &s.Gone, schema.KindGone, packGoneKey, unpackGoneKey, packGone, unpackGone)
}

// Replay applies committed changes of the given format. After an error the state
// is unusable.
func (s *State) Replay(r io.Reader, format int, at Window) error {
	s.at = at
	dec := schema.NewDecoder(r)
	for {
		var kind schema.Kind
		err := dec.Decode(&kind)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = s.replay(kind, format, dec)
		}
		if err != nil {
			return fmt.Errorf("change at byte %d: %w", dec.NumBytesRead(), err)
		}
		s.Keep()
	}
}

func (s *State) replay(kind schema.Kind, format int, dec *schema.Decoder) error {
	switch t, isRow := s.tables[kind]; {
	case isRow:
		return t.replay(dec)
	case kind == schema.KindStagedV1 && format == 1:
		return replayWith(dec, s.migrateStaged)
	case kind == schema.KindEnqueue:
		return replayWith(dec, unpackSpread(s.enqueue))
	case kind == schema.KindDequeue:
		return replayWith(dec, unpackSpread(s.dequeue))
	case kind == schema.KindAssign:
		return replayWith(dec, s.replayAssign)
	case kind == schema.KindRetire:
		return replayWith(dec, s.retire)
	case kind == schema.KindEndV1:
		return replayWith(dec, s.migrateEnd)
	case kind == schema.KindEnds:
		return replayWith(dec, s.replayEnds)
	case kind == schema.KindMove:
		return replayWith(dec, s.move)
	}
	return fmt.Errorf("unknown kind %d", kind)
}

// errColumns reports a change whose lists do not fit each other.
var errColumns = errors.New("its columns disagree")

func replayWith[P any](dec *schema.Decoder, apply func(*P) error) error {
	var payload P
	if err := dec.Decode(&payload); err != nil {
		return err
	}
	return apply(&payload)
}

// do records a change that this process made, and applies it as a replay would.
func do[P any](s *State, kind schema.Kind, payload *P, apply func(*P) error) {
	schema.Append(&s.pending, kind, payload)
	if err := apply(payload); err != nil {
		panic(err) // only a damaged change fails
	}
}

// Encode writes changes that rebuild the state.
func (s *State) Encode(w io.Writer) (err error) {
	s.deal()
	var buf bytes.Buffer
	next := func() bool {
		if err == nil && buf.Len() > 256<<10 {
			_, err = buf.WriteTo(w)
		}
		return err == nil
	}
	for _, t := range s.tables {
		t.encodeAll(&buf, next)
	}
	for id, list := range s.jobs.All() {
		schema.Append(&buf, schema.KindAssign, packJobs(id, "", list))
	}
	for vid, q := range s.queues.All() {
		for run := range q.Runs() {
			if schema.Append(&buf, schema.KindEnqueue, packSpread(spreadOf(vid, run))); !next() {
				return err
			}
		}
	}
	if err == nil {
		_, err = buf.WriteTo(w)
	}
	return err
}

func mapList[A, B any](list []A, convert func(A) B) (converted []B) {
	converted = slices.Grow(converted, len(list))
	for _, item := range list {
		converted = append(converted, convert(item))
	}
	return converted
}

func mapValues[A, B any](m map[string]A, convert func(A) B) map[string]B {
	converted := make(map[string]B, len(m))
	for key, value := range m {
		converted[key] = convert(value)
	}
	return converted
}
