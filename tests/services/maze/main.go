// Maze makes the runtime write large profiles, for benchmarks. Its stacks are random walks through the functions in
// `rooms`, which a generated file beside this one adds by the thousand.
//
// usage: maze FOLDER
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"sync"
	"syscall"
	"time"
)

const (
	snapshots  = 20
	heapStacks = 60_000
	goroutines = 100_000
	waitStacks = 20_000
	cpuSamples = 120_000
	traceBytes = 10 << 20
)

// A tour is one walk: equal seeds give equal stacks.
type tour struct {
	seed  uint64
	left  int
	reach func()
}

var rooms = []func(*tour){}

//go:noinline
func (t *tour) next() {
	if t.left == 0 {
		t.reach()
		return
	}
	t.left--
	t.seed = t.seed*6364136223846793005 + 1442695040888963407
	rooms[(t.seed>>33)%uint64(len(rooms))](t)
}

func walk(seed, depth int, reach func()) {
	(&tour{uint64(seed) * 0x9e3779b97f4a7c15, depth, reach}).next()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func save(name string, write func(*os.File)) {
	file, err := os.Create(filepath.Join(os.Args[1], name))
	check(err)
	write(file)
	check(file.Close())
}

// The runtime takes a sample for each SIGPROF, whoever sends it. It empties its buffer ten times a second.
func burn(file *os.File) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	check(pprof.StartCPUProfile(file))
	for i := 0; i < cpuSamples; i++ {
		walk(i, 8+i%10, func() { check(syscall.Tgkill(os.Getpid(), syscall.Gettid(), syscall.SIGPROF)) })
		if i%1000 == 0 {
			time.Sleep(50 * time.Millisecond)
		}
	}
	pprof.StopCPUProfile()
}

func chatter(file *os.File) {
	check(trace.Start(file))
	var lock sync.Mutex
	for size := int64(0); size < traceBytes; size, _ = file.Seek(0, 1) {
		var group sync.WaitGroup
		for worker := 0; worker < 200; worker++ {
			group.Add(1)
			go walk(worker, 4, func() {
				for i := 0; i < 50; i++ {
					lock.Lock()
					runtime.Gosched()
					lock.Unlock()
				}
				group.Done()
			})
		}
		group.Wait()
	}
	trace.Stop()
}

func saveProfile(kind, name string) {
	save(name, func(file *os.File) { check(pprof.Lookup(kind).WriteTo(file, 0)) })
}

var kept = make([][]byte, 4096)

func grow(from, to int) {
	for seed := from; seed < to; seed++ {
		walk(seed, 8+seed%5, func() { kept[seed%len(kept)] = make([]byte, 64<<10) })
	}
}

func park() {
	var started sync.WaitGroup
	never := make(chan int)
	for i := 0; i < goroutines; i++ {
		started.Add(1)
		go walk(i%waitStacks, 4+i%waitStacks%5, func() {
			started.Done()
			<-never
		})
	}
	started.Wait()
}

func main() {
	runtime.MemProfileRate = 16 << 10
	save("cpu.prof", burn)
	save("trace.out", chatter)
	grow(0, heapStacks-snapshots*500)
	for i := 0; i < snapshots; i++ {
		grow(heapStacks-(snapshots-i)*500, heapStacks-(snapshots-i-1)*500)
		runtime.GC()
		saveProfile("heap", fmt.Sprintf("heap-%d.prof", i))
	}
	park()
	saveProfile("goroutine", "goroutine.prof")
	save("goroutine.txt", func(file *os.File) {
		text := make([]byte, 512<<20)
		_, err := file.Write(text[:runtime.Stack(text, true)])
		check(err)
	})
}
