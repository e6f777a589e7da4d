// Idle serves its profiles and metrics and does nothing else, so that hundreds can run on one machine.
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

func main() {
	address := flag.String("listen", "127.0.0.1:0", "the address to listen on")
	flag.Parse()
	lifetime.Limit(15 * time.Minute)

	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	mux := http.NewServeMux()
	admin.Register(mux)
	fmt.Println(listener.Addr())
	log.Fatal(http.Serve(listener, mux))
}
