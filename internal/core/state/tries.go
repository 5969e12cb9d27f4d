package state

import (
	"github.com/tapeweir/tapeweir/internal/core/queue"
	"github.com/tapeweir/tapeweir/internal/store/schema"
)

// FileKey names one file of one request.
type FileKey struct {
	Request queue.RequestID
	Index   uint32
}

// FileOf returns the file that a pointer stands for.
func FileOf(p queue.Pointer) FileKey { return FileKey{p.Request, p.Index} }

// Try sums up the mounts in which one drive has failed to read a file from one tape.
type Try struct {
	VID   string
	Drive string
	// Mounts is 0 if the drive could not even load the tape.
	Mounts int
}

// dropTries forgets the tries of files that have ended. It follows from their end,
// so the journal does not record it.
func (s *State) dropTries(request queue.RequestID, files []uint32) {
	for i := 0; i < len(files) && s.Tries.Len() > 0; i++ {
		if _, ok := s.Tries.Get(FileKey{request, files[i]}); ok {
			s.Tries.set(FileKey{request, files[i]}, nil)
		}
	}
}

func packFileKey(k FileKey) schema.FileKey {
	return schema.FileKey{Request: uint64(k.Request), Index: k.Index}
}

func unpackFileKey(k schema.FileKey) FileKey { return FileKey{queue.RequestID(k.Request), k.Index} }

func packTries(tries []Try) []schema.Try {
	return mapList(tries, func(t Try) schema.Try { return schema.Try(t) })
}

func unpackTries(tries []schema.Try) []Try {
	return mapList(tries, func(t schema.Try) Try { return Try(t) })
}
