package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

var client = http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

func visit(url string) {
	if response, err := client.Get(url); err == nil {
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
	}
}

// Tariff is read by every request.
type Tariff struct {
	mutex sync.Mutex
	price int
}

var tariff Tariff

func (t *Tariff) Price() int {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.price
}

// Revise keeps the lock while it waits.
func (t *Tariff) Revise() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	time.Sleep(60 * time.Millisecond)
	t.price++
}

func serveTraffic(mux *http.ServeMux, url string) {
	mux.HandleFunc("/price", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, tariff.Price()) })
	repeat(4, 20*time.Millisecond, func() { visit(url + "/price") })
}

func contendForLock(_ *http.ServeMux, url string) {
	repeat(2, 2*time.Millisecond, tariff.Revise)
	repeat(30, 5*time.Millisecond, func() { visit(url + "/price") })
}

func audit() {
	var sum [sha256.Size]byte
	for {
		sum = sha256.Sum256(sum[:])
	}
}

func starve(*http.ServeMux, string) {
	runtime.GOMAXPROCS(1)
	repeat(12, 0, audit)
}

func watchForLeaks() {
	runtime.Stack(make([]byte, 8<<20), true)
}

func stopTheWorld(*http.ServeMux, string) {
	repeat(10000, time.Hour, func() {})
	repeat(1, 10*time.Millisecond, watchForLeaks)
}

type receipt struct {
	previous *receipt
	_        [6]*receipt
}

func printReceipts(count int) (last *receipt) {
	for i := 0; i < count; i++ {
		last = &receipt{previous: last}
	}
	return last
}

func outrunCollector(*http.ServeMux, string) {
	repeat(4, 0, func() { printReceipts(50000) })
}

func stampLogbook(path string) {
	if file, err := os.Open(path); err == nil {
		defer file.Close()
		_ = syscall.Flock(int(file.Fd()), syscall.LOCK_EX)
		time.Sleep(30 * time.Millisecond)
	}
}

func queueForFileLock(mux *http.ServeMux, url string) {
	mux.HandleFunc("/stamp", func(http.ResponseWriter, *http.Request) { stampLogbook(os.Args[0]) })
	repeat(12, 0, func() { visit(url + "/stamp") })
}

func countAxles() {
	var group sync.WaitGroup
	for i := 0; i < 100; i++ {
		group.Add(1)
		go group.Done()
	}
	group.Wait()
}

func churn(*http.ServeMux, string) {
	repeat(1, 0, countAxles)
}

// relay passes tokens around a ring of goroutines, each of which takes the lock on the way.
func relay(*http.ServeMux, string) {
	ring := make([]chan int, 1000)
	for i := range ring {
		ring[i] = make(chan int)
	}
	for i := range ring {
		from, to := ring[i], ring[(i+1)%len(ring)]
		repeat(1, 0, func() { to <- <-from + tariff.Price() })
		if i%100 == 0 {
			go func() { from <- 0 }()
		}
	}
}
