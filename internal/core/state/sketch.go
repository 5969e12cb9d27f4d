package state

import "strings"

// sketch has a bit for each pair of neighbouring letters in a text, in any letter case.
// A text can hold another only if its sketch covers the other's.
type sketch uint64

func sketchOf(text string) (s sketch) {
	text = strings.ToLower(text)
	for i := 1; i < len(text); i++ {
		s |= 1 << ((uint32(text[i-1])<<8 | uint32(text[i])) * 0x9e3779b1 >> 26)
	}
	return s
}

func (s sketch) covers(other sketch) bool { return s&other == other }
