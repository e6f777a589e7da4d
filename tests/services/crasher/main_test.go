package main

import "testing"

func awaitSave() { <-make(chan int) }

func TestParallel(t *testing.T) { t.Parallel() }

// TestCart hangs, so that `go test` times out.
func TestCart(t *testing.T) {
	t.Run("empty cart", func(*testing.T) { awaitSave() })
}
