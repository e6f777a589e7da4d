// Awkward serves net/http/pprof in the ways that make it hard to collect from.
// It prints the address that it listens on as its first line, and then each request.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"sync"
	"time"

	"example.com/services/internal/admin"
	"example.com/services/internal/lifetime"
)

func park(count, depth int) {
	never := make(chan struct{})
	var parked sync.WaitGroup
	parked.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			if depth > 0 {
				descend(depth, &parked, never)
			}
			parked.Done()
			<-never
		}()
	}
	parked.Wait()
}

//go:noinline
func descend(depth int, parked *sync.WaitGroup, never chan struct{}) {
	if depth > 1 {
		descend(depth-1, parked, never)
	}
	parked.Done()
	<-never
}

var kept [][]byte
var garbage []byte

// leak keeps that many MiB a second, however busy the machine is, and makes `waste` MiB of garbage.
func leak(rate, waste float64) {
	const piece = 64 << 10
	start := time.Now()
	for wasted := 0; ; time.Sleep(10 * time.Millisecond) {
		pieces := time.Since(start).Seconds() * (1 << 20) / piece
		for float64(len(kept)) < rate*pieces {
			kept = append(kept, bytes.Repeat([]byte{1}, piece))
		}
		for ; float64(wasted) < waste*pieces; wasted++ {
			discard(piece)
		}
	}
}

//go:noinline
func discard(size int) {
	garbage = make([]byte, size)
}

var objects []*[2]*int

// fill makes a heap that is costly to collect.
func fill(count int) {
	objects = make([]*[2]*int, count)
	for i := range objects {
		objects[i] = new([2]*int)
	}
}

// holdProfilers does what an in-process continuous profiler does, until it has turned away that many requests.
func holdProfilers(next http.Handler, requests int) http.Handler {
	if pprof.StartCPUProfile(io.Discard) != nil || trace.Start(io.Discard) != nil {
		log.Fatal("the profilers are taken")
	}
	seen := make(chan struct{}, 1000)
	go func() {
		for i := 0; i < requests; i++ {
			<-seen
		}
		trace.Stop()
		pprof.StopCPUProfile()
	}()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		next.ServeHTTP(w, r)
		if r.URL.Path == "/debug/pprof/profile" {
			seen <- struct{}{}
		}
	})
}

// chatter adds 3 MB a second to an execution trace, however busy the machine is.
func chatter() {
	line := strings.Repeat("x", 1000)
	for last := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		for ; time.Since(last) > 0; last = last.Add(time.Millisecond / 3) {
			trace.Log(context.Background(), "", line)
		}
	}
}

func main() {
	network := flag.String("network", "tcp", "tcp or unix")
	address := flag.String("listen", "127.0.0.1:0", "the address to listen on")
	prefix := flag.String("prefix", "", "a path that everything is served under")
	writeTimeout := flag.Duration("write-timeout", 0, "the server's WriteTimeout")
	goroutines := flag.Int("goroutines", 0, "how many to park")
	depth := flag.Int("depth", 0, "how many more frames each of those has")
	leakRate := flag.Float64("leak", 0, "the MiB that it keeps each second")
	wasteRate := flag.Float64("garbage", 0, "the MiB that it allocates and drops each second")
	objectCount := flag.Int("objects", 0, "how many small objects to keep")
	metrics := flag.Bool("metrics", true, "serve /metrics and /debug/vars")
	profiles := flag.Bool("pprof", true, "serve /debug/pprof/")
	held := flag.Int("hold-profilers", 0, "profile and trace itself, for this many requests for a CPU profile")
	quiet := flag.Bool("quiet-heap", false, "never collect unless asked to")
	chatty := flag.Bool("chatter", false, "make execution traces large")
	flag.Parse()
	lifetime.Limit(15 * time.Minute)

	park(*goroutines, *depth)
	fill(*objectCount)
	if *leakRate > 0 || *wasteRate > 0 {
		runtime.MemProfileRate = 4 << 10 // so that sampling adds no error
		go leak(*leakRate, *wasteRate)
	}
	if *quiet {
		debug.SetGCPercent(-1)
	}
	if *chatty {
		go chatter()
	}
	mux := http.NewServeMux()
	admin.Register(mux)
	handler := http.StripPrefix(*prefix, mux)
	if *held > 0 {
		handler = holdProfilers(handler, *held)
	}
	listener, err := net.Listen(*network, *address)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(listener.Addr())
	server := http.Server{WriteTimeout: *writeTimeout}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Println(r.URL)
		isProfile := strings.Contains(r.URL.Path, "/debug/pprof/")
		if isProfile && !*profiles || !isProfile && !*metrics {
			http.NotFound(w, r)
			return
		}
		handler.ServeHTTP(w, r)
	})
	log.Fatal(server.Serve(listener))
}
