// Toll has faults that an execution trace shows, with mutex and block profiling off as in most servers.
// It prints the address that it listens on as its first line.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"time"

	"example.com/services/internal/admin"
	"example.com/services/internal/lifetime"
)

var faults = map[string]func(mux *http.ServeMux, url string){
	"none":    func(*http.ServeMux, string) {},
	"lock":    contendForLock,
	"starve":  starve,
	"pause":   stopTheWorld,
	"assist":  outrunCollector,
	"syscall": queueForFileLock,
	"churn":   churn,
	"relay":   relay,
}

// repeat calls work again and again, in that many goroutines.
func repeat(goroutines int, pause time.Duration, work func()) {
	for i := 0; i < goroutines; i++ {
		go func() {
			for {
				work()
				time.Sleep(pause)
			}
		}()
	}
}

func main() {
	fault := flag.String("fault", "none", "lock, starve, pause, assist, syscall or churn; relay makes traces large")
	flag.Parse()
	lifetime.Limit(15 * time.Minute)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || faults[*fault] == nil {
		log.Fatal("no such fault, or ", err)
	}
	mux := http.NewServeMux()
	admin.Register(mux)
	addRecorder(mux)
	url := "http://" + listener.Addr().String()
	serveTraffic(mux, url)
	faults[*fault](mux, url)
	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, mux))
}
