// Squall is calm until it is asked for a spike: GET /spike/cpu, /spike/goroutines or /spike/memory, with seconds=N.
// /spike/end ends a CPU or goroutine spike early. It prints the address that it listens on as its first line.
package main

import (
	"crypto/sha256"
	"expvar"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/pprof"
	"strconv"
	"sync"
	"time"

	"example.com/services/internal/admin"
	"example.com/services/internal/lifetime"
)

var (
	spikes = expvar.NewInt("squall_spikes_total")
	ledger sync.Mutex
	hoard  [][]byte
	calm   = make(chan bool)
)

// heartbeat is the steady work, which over a whole bundle adds up to more than a spike does.
func heartbeat(busy time.Duration) {
	for range time.Tick(100 * time.Millisecond) {
		for sum, end := [32]byte{}, time.Now().Add(busy); time.Now().Before(end); {
			sum = sha256.Sum256(sum[:])
		}
	}
}

func rebuildIndex(length time.Duration) {
	block := make([]byte, 64<<10)
	for end := time.Now().Add(length); time.Now().Before(end); {
		select {
		case <-calm:
			return
		default:
			block[0] = sha256.Sum256(block)[0]
		}
	}
}

func postEntry() {
	ledger.Lock()
	defer ledger.Unlock()
}

func auditLedger(length time.Duration) {
	ledger.Lock()
	defer ledger.Unlock()
	for i := 0; i < 3000; i++ {
		go postEntry()
	}
	select {
	case <-time.After(length):
	case <-calm:
	}
}

// fillCache takes 10 MiB a second.
func fillCache(length time.Duration) {
	const step = 100 * time.Millisecond
	for ; length > 0; length -= step {
		time.Sleep(step)
		block := make([]byte, 1<<20)
		for i := range block {
			block[i] = 1
		}
		hoard = append(hoard, block)
	}
}

func spike(work func(time.Duration)) http.HandlerFunc {
	return func(_ http.ResponseWriter, r *http.Request) {
		seconds, _ := strconv.ParseFloat(r.FormValue("seconds"), 64)
		spikes.Add(1)
		go work(time.Duration(seconds * float64(time.Second)))
	}
}

func main() {
	address := flag.String("listen", "127.0.0.1:0", "the address to listen on")
	busy := flag.Duration("busy", 0, "the steady work in each tenth of a second")
	silent := flag.Bool("no-metrics", false, "serve net/http/pprof alone")
	flag.Parse()
	lifetime.Limit(30 * time.Minute)

	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	if *silent {
		mux.HandleFunc("/debug/pprof/", pprof.Index)
		mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	} else {
		admin.Register(mux)
	}
	mux.Handle("/spike/cpu", spike(rebuildIndex))
	mux.Handle("/spike/goroutines", spike(auditLedger))
	mux.Handle("/spike/memory", spike(fillCache))
	mux.Handle("/spike/end", spike(func(time.Duration) { calm <- true }))
	go heartbeat(*busy)

	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, mux))
}
