// Crasher ends in the way that its argument names.
package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"time"
)

type cart struct{ items, total int }

var kept []byte

//go:noinline
func total(c *cart) int { return c.total }

func recurse(depth int) int { return recurse(depth+1) + 1 }

func holdThread() {
	runtime.LockOSThread()
	time.Sleep(time.Hour)
}

func allocate(size int) { kept = make([]byte, size) }

func send(results chan int, done *sync.WaitGroup) {
	results <- 1
	done.Done()
}

func count(counts map[int]int) {
	for {
		counts[1]++
	}
}

func serveOnce() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
	go http.Serve(listener, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { total(nil) }))
	http.Post("http://"+listener.Addr().String(), "", nil)
}

func main() {
	switch os.Args[1] {
	case "nil":
		total(nil)
	case "nested":
		defer func() { panic("cleanup failed") }()
		total(nil)
	case "repanic":
		defer func() { panic(recover()) }()
		total(nil)
	case "logged":
		defer func() { fmt.Fprintf(os.Stderr, "panic: %v\n%s", recover(), debug.Stack()) }()
		total(nil)
	case "http":
		serveOnce()
	case "map":
		counts := map[int]int{}
		go count(counts)
		count(counts)
	case "overflow":
		debug.SetMaxStack(1 << 20)
		recurse(0)
	case "threads":
		debug.SetMaxThreads(40)
		for {
			go holdThread()
			time.Sleep(time.Millisecond)
		}
	case "memory":
		syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: 64 << 30, Max: 64 << 30})
		allocate(1 << 40)
	case "deadlock":
		var done sync.WaitGroup
		done.Add(1)
		go send(make(chan int), &done)
		done.Wait()
	case "quit":
		syscall.Kill(os.Getpid(), syscall.SIGQUIT)
		time.Sleep(time.Hour)
	}
}
