package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// tuneCollector lets a server's heap grow by half of what is live, where Go would let it
// double, and by at least 64 MiB. That spares a small heap from being collected many times
// a second, which saves about a fifth of the processor time of a small request. It leaves
// an operator's GOGC alone.
var tuneCollector = sync.OnceFunc(func() {
	if _, set := os.LookupEnv("GOGC"); !set {
		retune(0)
	}
})

// retune runs again after each collection.
func retune(was int) {
	const leastGrowth, leastHeap = 64 << 20, 4 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := max(50, int(100*leastGrowth/max(live[0].Value.Uint64(), leastHeap)))
	if percent != was {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new([32]byte), retune, percent)
}
