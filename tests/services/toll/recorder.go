//go:build go1.25

package main

import (
	"log"
	"net/http"
	"runtime/trace"
	"time"
)

// addRecorder serves /recording: what a flight recorder still has after it has run for a while.
func addRecorder(mux *http.ServeMux) {
	mux.HandleFunc("/recording", func(w http.ResponseWriter, _ *http.Request) {
		recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: 2 * time.Second})
		if err := recorder.Start(); err != nil {
			log.Fatal(err)
		}
		defer recorder.Stop()
		time.Sleep(4500 * time.Millisecond)
		if _, err := recorder.WriteTo(w); err != nil {
			log.Fatal(err)
		}
	})
}
