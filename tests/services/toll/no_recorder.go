//go:build !go1.25

package main

import "net/http"

func addRecorder(*http.ServeMux) {}
