# Collects once on every client, from the service at `target` there, and uploads a bundle for each.
# The Nomad variable nomad/jobs/cprof holds CPROF_UPLOAD_URL, and any other variable, such as CPROF_TOKEN.

variable "target" {
  default = "127.0.0.1:4646"
}

variable "duration" {
  default = "2m"
}

variable "collector" {
  description = "Where cprof-debug is on the clients"
  default     = "/usr/bin/cprof-debug"
}

job "cprof" {
  type = "sysbatch"

  constraint {
    attribute = "${attr.kernel.name}"
    value     = "linux"
  }

  group "collect" {
    # Status 1 is a bundle that lacks something. It has been uploaded, so it is not collected again.
    restart {
      attempts = 0
      mode     = "fail"
    }

    task "cprof-debug" {
      # The other drivers would hide the host's processes.
      driver       = "raw_exec"
      kill_timeout = "30s"

      config {
        command = var.collector
        args = [
          var.target,
          "--duration", var.duration,
          "--output", "${NOMAD_ALLOC_DIR}/${node.unique.name}-${NOMAD_SHORT_ALLOC_ID}.tar.gz",
        ]
      }

      template {
        destination = "secrets/cprof.env"
        env         = true
        change_mode = "noop"
        data        = <<-TEXT
          {{ with nomadVar "nomad/jobs/cprof" }}{{ range .Tuples }}
          {{ .K }}={{ print .V | toJSON }}
          {{ end }}{{ end }}
        TEXT
      }

      resources {
        cpu    = 100
        memory = 256
      }
    }
  }
}
